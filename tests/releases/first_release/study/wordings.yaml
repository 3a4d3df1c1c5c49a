slide:
  reword: [(Glide|Slip) to the target.]
  goal: [The slider should (rest|stand) at the goal.]
