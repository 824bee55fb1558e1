nodeSelector:
  pool: memory
