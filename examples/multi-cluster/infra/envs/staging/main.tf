module "pools" {
  source  = "../../modules/pools"
  cluster = "staging"

  pools = {
    general  = { machine = "m6i.large", max = 4 }
    payments = { machine = "m6i.large", max = 3 }
  }
}
