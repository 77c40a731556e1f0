# Build the image, push it to your registry and name it below. Then:
#   kubectl create secret generic jsandbox --from-literal=token=$(openssl rand -hex 32)
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jsandbox
spec:
  # The autoscaler below sets the number of replicas.
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: jsandbox}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jsandbox}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, then --drain-timeout, with some to spare.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jsandbox
          image: jsandbox:local
          args: [serve, --listen, ":8080", --backend, wasm, --peers, "jsandbox-peers:8080"]
          env:
            - name: SANDBOX_TOKEN
              valueFrom:
                secretKeyRef: {name: jsandbox, key: token}
          ports:
            - {name: http, containerPort: 8080}
          # The budget of all scripts together follows the memory limit.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            # The Service needs a moment to stop sending requests here. Needs Kubernetes 1.30.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            # The cache is in the container's own layer: jsandbox refuses an emptyDir, which all can write.
            readOnlyRootFilesystem: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: jsandbox
spec:
  selector: {app.kubernetes.io/name: jsandbox}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# This name resolves to every pod, which is how the replicas find each other.
apiVersion: v1
kind: Service
metadata:
  name: jsandbox-peers
spec:
  clusterIP: None
  # A pod that is starting or stopping may hold sessions too.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: jsandbox}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: jsandbox
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: jsandbox}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # A pod that is removed takes its sessions with it, so shrink late and slowly.
    scaleDown:
      stabilizationWindowSeconds: 3600
      policies:
        - {type: Pods, value: 1, periodSeconds: 600}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jsandbox
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jsandbox}
