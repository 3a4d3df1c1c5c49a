episode_num: 2
apply_sensor_noise: true
sensor_noise_probability: 0.7
language: {mode: r1r2r3}
domain_randomization:
  apply_lighting_ablation: true
  apply_camera_ablation: true
  apply_robot_init_random: true
  random_background: true
  clean_background_rate: 0.1
  cluttered_table: true
  background_plus: {enabled: true}
  object_plus: {enabled: true, target_pose_perturbation: {enabled: true}}
