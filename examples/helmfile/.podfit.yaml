inventory: complete
clusters:
  production:
    paths: [.]
    helmfileEnvironment: production
    pools:
      - {name: web, labels: {pool: web}, min: 3, max: 6, allocatable: {cpu: 4, memory: 16Gi}}
  staging:
    paths: [.]
    helmfileEnvironment: staging
    pools:
      - {name: shared, labels: {pool: shared}, min: 2, max: 2, allocatable: {cpu: 2, memory: 8Gi}}
