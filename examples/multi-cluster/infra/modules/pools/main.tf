variable "cluster" {
  type = string
}

variable "pools" {
  type = map(object({
    machine   = string
    max       = number
    dedicated = optional(bool, false)
  }))
}

resource "aws_eks_node_group" "pool" {
  for_each = var.pools

  cluster_name    = var.cluster
  node_group_name = each.key
  node_role_arn   = "arn:aws:iam::111122223333:role/nodes"
  subnet_ids      = ["subnet-0a", "subnet-0b"]
  instance_types  = [each.value.machine]
  labels          = { pool = each.key }

  scaling_config {
    min_size     = 2
    desired_size = 2
    max_size     = each.value.max
  }

  dynamic "taint" {
    for_each = each.value.dedicated ? [each.key] : []
    content {
      key    = "dedicated"
      value  = taint.value
      effect = "NO_SCHEDULE"
    }
  }
}
