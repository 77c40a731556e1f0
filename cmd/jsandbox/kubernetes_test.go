package main

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// No kubelet runs here, so no pod starts. The API server validates and stores each object, and its
// admission checks the pods against the strictest security profile.
func TestTheManifestAppliesToAnAPIServer(t *testing.T) {
	require(t, "etcd", "kube-apiserver", "kubectl")
	t.Parallel()
	dir := t.TempDir()
	store, storePeer, api := "http://"+freeAddress(t), "http://"+freeAddress(t), freeAddress(t)
	launch(t, exec.Command("etcd", "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", store, "--advertise-client-urls", store, "--listen-peer-urls", storePeer))
	issueCertificate(t, dir)
	certificate, key := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	host, port, _ := net.SplitHostPort(api)
	launch(t, exec.Command("kube-apiserver", "--etcd-servers", store, "--bind-address", host, "--secure-port", port,
		"--advertise-address", host, "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--tls-cert-file", certificate, "--tls-private-key-file", key, "--service-account-issuer", "test",
		"--service-account-key-file", certificate, "--service-account-signing-key-file", key,
		"--token-auth-file", save(t, dir, "tokens.csv", "secret,admin,1,system:masters")))
	kubectl := func(args ...string) *exec.Cmd {
		cmd := exec.Command("kubectl", append([]string{
			"--server", "https://" + api, "--certificate-authority", certificate, "--token", "secret",
		}, args...)...)
		cmd.Env = []string{"HOME=" + dir}
		return cmd
	}
	restrict := []string{"label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"}
	for deadline := time.Now().Add(3 * time.Minute); kubectl(restrict...).Run() != nil; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("the API server did not start: ", finish(t, kubectl(restrict...)).stderr)
		}
	}
	succeed(t, kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", "../../deploy/kubernetes.yaml"))

	get := func(object, path string) string { return succeed(t, kubectl("get", object, "-o", "jsonpath="+path)) }
	wantAll(t, get("service/jsandbox-peers", "{.spec.clusterIP}"), "None")
	wantAll(t, get("service/jsandbox", "{.spec.sessionAffinity}"), "None")
	wantAll(t, get("deployment/jsandbox", "{.spec.template.spec.containers[0].args}"), "jsandbox-peers:8080")
	succeed(t, kubectl("get", get("hpa/jsandbox", "{.spec.scaleTargetRef.kind}/{.spec.scaleTargetRef.name}")))
}
