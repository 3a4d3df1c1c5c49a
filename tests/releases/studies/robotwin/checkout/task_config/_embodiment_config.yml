boxes: {file_path: ./assets/boxes/}
absent: {file_path: ./assets/absent/}