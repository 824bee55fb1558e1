apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: upstream, namespace: shop}
spec:
  url: https://charts.example.com
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: orders, namespace: shop}
spec:
  interval: 10m
  chart:
    spec:
      chart: queue
      version: 1.x
      sourceRef: {kind: HelmRepository, name: upstream}
  values:
    brokers: 5
    nodeSelector: {pool: data}
