apiVersion: v2
name: skyhook-operator
version: 0.0.0
