inventory: complete
pools:
  - name: data
    labels: {pool: data}
    machineTypes: [m6i.xlarge]
    min: 3
    max: 3
