apiVersion: v2
name: agent
version: 0.0.0
