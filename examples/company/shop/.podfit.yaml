extends: [../company.yaml]
pools:
  - {name: cheap, capacityType: spot, zones: [a, b]}
