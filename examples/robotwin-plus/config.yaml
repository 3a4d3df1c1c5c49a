# RoboTwin 2.0-Plus's eight conditions, on a two-arm robot in SAPIEN.
# Without a GPU, the pictures need Mesa's lavapipe: `make vulkan` installs it.
scenes:
  tabletop:
    backend: sapien
    tasks: [pick_object, place_block, hand_over, lift_pot]
    cameras:
      head_camera: {width: 320, height: 240}
      left_camera: {width: 320, height: 240}
      right_camera: {width: 320, height: 240}

policies:
  expert: {python: "jostle.policies.tabletop:Expert"}        # is told where the objects are
  camera: {python: "jostle.policies.tabletop:CameraPolicy"}  # finds them in the pictures

baseline: expert
