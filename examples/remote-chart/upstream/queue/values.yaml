brokers: 3
nodeSelector: {}
