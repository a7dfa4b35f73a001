package observe

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
)

// Plan completes observed with the objects that request touches, and plans.
// Where the plan has questions, it reads the answers and plans again.
func Plan(ctx context.Context, client *kube.Client, request plan.Request, observed plan.Observed) (p *plan.Plan, err error) {
	if observed.Objects, err = Objects(ctx, client, plan.Reads(request, observed.Record)); err != nil {
		return nil, err
	}
	if request.Stack.Site.Enforce || plan.HasPolicies(observed.Record) {
		if observed.Admission, err = Admission(ctx, client); err != nil {
			return nil, err
		}
	}
	observed.Previews = map[object.Ref]object.Object{}
	observed.Secrets = map[object.Ref]plan.Secret{}
	if err := readSecretValues(ctx, client, request, &observed); err != nil {
		return nil, err
	}
	for {
		if p, err = plan.Install(request, observed); err != nil || !p.Questions.Any() {
			return p, err
		}
		if p.Questions.Helm {
			if observed.Helm, err = HelmState(ctx, client, request.Stack.Bundle, request.Stack.Site.ReleaseNames); err != nil {
				return nil, err
			}
			continue // an adoption changes the other questions
		}
		if err := answer(ctx, client, p.Questions, &observed); err != nil {
			return nil, err
		}
	}
}

func answer(ctx context.Context, client *kube.Client, questions plan.Questions, observed *plan.Observed) (err error) {
	for _, ref := range questions.Objects {
		if observed.Objects[ref], err = client.Get(ctx, ref); err != nil {
			return err
		}
	}
	for _, ref := range questions.Secrets {
		if observed.Secrets[ref], err = valuesSecret(ctx, client, ref); err != nil {
			return err
		}
	}
	if questions.Policies {
		policies, err := client.List(ctx, gpuoperator.ClusterPolicy, kube.Filter{})
		if err != nil && !kube.IsForbidden(err) {
			return err
		}
		observed.Policies = &policies
	}
	var mu sync.Mutex
	return parallel.Each(ctx, questions.Previews, func(ctx context.Context, want object.Object) error {
		previewed, err := client.Preview(ctx, want)
		if err != nil { // it counts as changed, and install's own dry run reports the refusal
			previewed = observed.Objects[want.Ref()]
		}
		mu.Lock()
		defer mu.Unlock()
		observed.Previews[want.Ref()] = previewed
		return nil
	})
}

func readSecretValues(ctx context.Context, client *kube.Client, request plan.Request, observed *plan.Observed) error {
	switch request.Scope {
	case plan.Everything:
		return ValueSecrets(ctx, client, request.Stack, deployer.Direct, observed)
	case plan.AsRecorded:
		return ValueSecrets(ctx, client, request.Stack, observed.Record.Deployer(), observed)
	default:
		return nil
	}
}

// ValueSecrets puts in observed the Secrets from which tool takes the stack's values, and whether Flux can take them as they are.
// It notes those values, since a chart's error may quote one.
func ValueSecrets(ctx context.Context, client *kube.Client, st *desired.Stack, tool deployer.Tool, observed *plan.Observed) (err error) {
	if len(st.Site.SecretValues) == 0 {
		return nil
	}
	secrets := map[object.Ref]plan.Secret{}
	for _, c := range st.Components {
		for _, v := range c.SecretValues {
			ref := st.SecretOf(c, v, tool)
			if _, read := secrets[ref]; !read {
				if secrets[ref], err = valuesSecret(ctx, client, ref); err != nil {
					return err
				}
			}
			redact.From(ctx).Public(v.Secret, v.Key)
			redact.From(ctx).Public(v.Path...)
			for _, spelling := range flux.Spellings(string(secrets[ref].Data[v.Key])) {
				redact.From(ctx).Add(spelling)
			}
		}
	}
	observed.Secrets = secrets
	crd, err := client.CRD(ctx, flux.HelmRelease)
	observed.FluxHasLiteral = flux.HasLiteral(crd)
	return err
}

func valuesSecret(ctx context.Context, client *kube.Client, ref object.Ref) (plan.Secret, error) {
	live, err := client.Get(ctx, ref)
	if kube.IsForbidden(err) {
		return plan.Secret{Forbidden: true}, nil
	}
	var secret corev1.Secret
	if err == nil {
		err = values.To(live, &secret)
	}
	return plan.Secret{Data: secret.Data}, err
}

// HelmReleases reads Helm's own releases, in one namespace or with "" in all.
func HelmReleases(ctx context.Context, client *kube.Client, namespace string) ([]helm.Release, error) {
	kind := object.Secret.In(namespace, "")
	secrets, err := kube.ListAs[corev1.Secret](ctx, client, kind, kube.Filter{Labels: helm.CurrentSecrets})
	return helm.Latest(secrets), err
}
