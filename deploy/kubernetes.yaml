# Build the image, push it to your registry and name it below. Then:
#   kubectl create secret generic jsandbox --from-literal=token=$(openssl rand -hex 32)
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jsandbox
spec:
  replicas: 2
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
          args: [serve, --listen, ":8080", --backend, wasm]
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
  # A sandbox lives in one replica. Without sessions, remove this for an even spread.
  sessionAffinity: ClientIP
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jsandbox
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: jsandbox}
