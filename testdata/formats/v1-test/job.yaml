apiVersion: batch/v1
kind: Job
metadata:
  name: cuda-sample
spec:
  activeDeadlineSeconds: 600
  template:
    spec:
      containers:
        - name: sample
          image: registry.example.com/cuda-sample:12.5
          command: [sh, -c, 'nvidia-smi && /sample "${SIZE}"']
          env:
            - {name: SIZE, value: "007"}
            - name: TOKEN
              valueFrom:
                secretKeyRef: {name: login, key: token}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {port: http}
          resources:
            requests: {cpu: 0.5, memory: 1Gi}
            limits:
              nvidia.com/gpu: 1
      volumes:
        - name: login
          secret: {secretName: login, defaultMode: 0440, items: [{key: token, path: token}]}
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
