resources: [payments.yaml]
