"worlds:Point-v0":
  reword: [(Walk|Go|Head) to the (middle|origin).]
  goal: [The point should (end up|rest) at (zero|the centre).]
