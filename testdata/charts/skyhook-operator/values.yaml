controllerManager: {tolerations: []}
