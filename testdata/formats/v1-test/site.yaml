apiVersion: aicr/v1
kind: Site
test:
  kind: Job
  apiVersion: batch/v1
  metadata:
    name: cuda-sample
  spec:
    activeDeadlineSeconds: 600
    template:
      metadata: {}
      spec:
        volumes:
          - name: login
            secret:
              secretName: login
              items:
                - key: token
                  path: token
              defaultMode: 288
          - name: shm
            emptyDir:
              medium: Memory
              sizeLimit: 64Mi
        containers:
          - name: sample
            image: registry.example.com/cuda-sample:12.5
            command:
              - sh
              - -c
              - nvidia-smi && /sample "${SIZE}"
            ports:
              - name: http
                containerPort: 8080
            env:
              - name: SIZE
                value: "007"
              - name: TOKEN
                valueFrom:
                  secretKeyRef:
                    name: login
                    key: token
            resources:
              limits:
                nvidia.com/gpu: "1"
              requests:
                cpu: 500m
                memory: 1Gi
            livenessProbe:
              httpGet:
                port: http
  status: {}
