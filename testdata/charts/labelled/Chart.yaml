apiVersion: v2
name: labelled
version: 1.0.0
