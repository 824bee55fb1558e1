"""Works out the values of Terraform expressions."""
