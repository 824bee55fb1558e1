apiVersion: v2
name: queue
version: 1.4.0
