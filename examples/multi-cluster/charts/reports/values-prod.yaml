memory: 24Gi
nodeSelector:
  pool: memory
