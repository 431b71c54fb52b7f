apiVersion: v2
name: agentdrift
description: Notices when an AI agent's behaviour changes, says what changed and when, and alerts the on-call team.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
