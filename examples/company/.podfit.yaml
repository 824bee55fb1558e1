policyFiles: [company.yaml]
