"""Asks a server once with openpi's own client, as its LIBERO example prepares a request.

python libero_request.py RAW_OBSERVATION.npz PORT
"""

import sys

import numpy as np
from openpi_client import image_tools
from openpi_client.websocket_client_policy import WebsocketClientPolicy

raw = np.load(sys.argv[1])


def picture(camera):
    turned = np.ascontiguousarray(np.rot90(raw[f"{camera}_image"], 2))
    return image_tools.convert_to_uint8(image_tools.resize_with_pad(turned, 224, 224))


WebsocketClientPolicy("127.0.0.1", int(sys.argv[2]), api_key="a-key").infer(
    {
        "observation/image": picture("agentview"),
        "observation/wrist_image": picture("robot0_eye_in_hand"),
        "observation/state": raw["state"],
        "prompt": str(raw["prompt"]),
    }
)
