version: 1
policies:
  - id: room-to-grow
    description: A pool needs a spare node.
    for: pool
    require: pool.size.max >= 3
    severity: note
    examples:
      pass: ["# file: .podfit.yaml\npools: [{name: a, max: 3}]"]
      fail: ["# file: .podfit.yaml\npools: [{name: a, max: 2}]"]
