package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/yaml"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	authv1beta1 "k8s.io/client-go/pkg/apis/clientauthentication/v1beta1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
)

// credential is a token, or a client certificate with its key.
type credential = authv1.ExecCredentialStatus

// plugin is a kubeconfig's exec entry: a program that prints a credential. client-go can run one too, but cannot end one that hangs.
type plugin struct {
	config clientcmdapi.ExecConfig
	// input is what the program finds in KUBERNETES_EXEC_INFO. Both versions of the API have the same fields.
	input authv1.ExecCredential
	queue *pluginQueue

	// busy guards the last run's outcome. Unlike with a mutex, a caller can give up waiting.
	busy    *semaphore.Weighted
	current *credential
	err     error
	ended   time.Time
}

func newPlugin(config *rest.Config, queue *pluginQueue) (*plugin, error) {
	p := &plugin{config: *config.ExecProvider, queue: queue, busy: semaphore.NewWeighted(1)}
	versions := []string{authv1.SchemeGroupVersion.String(), authv1beta1.SchemeGroupVersion.String()}
	if !slices.Contains(versions, p.config.APIVersion) {
		return nil, hint.Errorf("the credential plugin %s has the apiVersion %q", p.config.Command, p.config.APIVersion).
			WithHint("have the cloud's tool write the kubeconfig again, with %s", versions[0])
	}
	p.input.APIVersion = p.config.APIVersion
	p.input.Kind = "ExecCredential"
	p.input.Spec.Interactive = p.config.InteractiveMode != clientcmdapi.NeverExecInteractiveMode && isTerminal(os.Stdin)
	if p.config.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode && !p.input.Spec.Interactive {
		return nil, hint.Errorf("the credential plugin %s has interactiveMode Always", p.config.Command).WithHint("run this in a terminal")
	}
	if !p.config.ProvideClusterInfo {
		return p, nil
	}
	cluster, err := rest.ConfigToExecCluster(config)
	if err != nil {
		return nil, err
	}
	p.input.Spec.Cluster = &authv1.Cluster{}
	return p, authv1.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, p.input.Spec.Cluster, nil)
}

// key is the same for plugins that would print the same, so that one login serves all their clusters.
func (p *plugin) key() string {
	return string(values.JSON([]any{p.config.Command, p.config.Args, p.config.Env, p.input}))
}

// credential runs the program, unless its last credential has not expired and is not the rejected one.
// The timeout, unless 0, starts with the program, and not while that waits for its turn.
func (p *plugin) credential(ctx context.Context, timeout time.Duration, rejected *credential) (*credential, error) {
	asked := time.Now()
	if err := p.busy.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.busy.Release(1)
	if p.ended.After(asked) { // a failure is shared too, or each caller would wait for a timeout of its own
		return p.current, p.err
	}
	if c := p.current; c != nil && c != rejected && (c.ExpirationTimestamp == nil || time.Now().Before(c.ExpirationTimestamp.Time)) {
		return c, nil
	}
	next, err := p.run(ctx, timeout)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	p.current = next
	p.err = err
	p.ended = time.Now()
	return next, err
}

func (p *plugin) run(ctx context.Context, timeout time.Duration) (*credential, error) {
	name := p.config.Command
	leave, err := p.queue.enter(ctx, name)
	if err != nil {
		return nil, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	cmd := p.command(ctx)
	output, err := outputOf(ctx, cmd)
	leave(cmd.ProcessState)
	switch {
	case err == nil:
		return p.parse(output)
	case ctx.Err() != nil:
		return nil, hint.Errorf("the credential plugin %s gave no answer within %s", name, timeout).
			WithHint("if it waits for a login, do that first, as with kubectl version")
	case errors.Is(err, exec.ErrNotFound) && p.config.InstallHint != "":
		return nil, hint.Errorf("the credential plugin %s is not installed", name).WithHint("%s", p.config.InstallHint)
	}
	return nil, fmt.Errorf("the credential plugin %s failed: %w", name, err)
}

func (p *plugin) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.config.Command, p.config.Args...)
	cmd.Env = os.Environ()
	for _, variable := range p.config.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = append(cmd.Env, "KUBERNETES_EXEC_INFO="+string(values.JSON(p.input)))
	cmd.Stderr = os.Stderr
	if p.input.Spec.Interactive {
		cmd.Stdin = os.Stdin
	}
	if !isTerminal(os.Stdin) && !isTerminal(os.Stderr) { // in a group of its own, it could not prompt
		endWithChildren(cmd)
	}
	return cmd
}

// outputOf is cmd.Output, but for that it ends with ctx even if a child of the program keeps the output open.
// WaitDelay would do that too, and on a busy machine cut short the output of a program that has ended well.
func outputOf(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { pipe.Close() })
	defer stop()
	output, err := io.ReadAll(pipe)
	return output, cmp.Or(cmd.Wait(), err)
}

func (p *plugin) parse(output []byte) (*credential, error) {
	var printed authv1.ExecCredential
	err := yaml.Unmarshal(output, &printed) // its message could quote the token
	c := printed.Status
	if err != nil || printed.APIVersion != p.config.APIVersion || c == nil || c.Token == "" && c.ClientCertificateData == "" {
		return nil, hint.Errorf("the credential plugin %s printed no ExecCredential of %s with a token or a certificate",
			p.config.Command, p.config.APIVersion).WithHint("see whether kubectl version works with this context")
	}
	return c, nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
