resource "aws_eks_node_group" "payments" {
  cluster_name    = "shop"
  node_group_name = "payments"
  instance_types  = ["m6i.large"]
  labels          = { tier = "payments" }
# taint:   taint {
# taint:     key    = "dedicated"
# taint:     value  = "payments"
# taint:     effect = "NO_SCHEDULE"
# taint:   }

  scaling_config {
    min_size     = 2
    desired_size = 2
    max_size     = 4
  }
}
