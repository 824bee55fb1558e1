module "pools" {
  source  = "../../modules/pools"
  cluster = "prod"

  pools = {
    general  = { machine = "m6i.xlarge", max = 10 }
    payments = { machine = "m6i.xlarge", max = 6, dedicated = true }
    memory   = { machine = "r6i.2xlarge", max = 3 }
  }
}
