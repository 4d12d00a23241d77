apiVersion: v2
name: agentmon
description: Contains AI agents with the kernel, on every node
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
