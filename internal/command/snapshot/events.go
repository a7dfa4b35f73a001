package snapshot

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/upgrade"
)

// readEvents saves those about pods that cannot be created or are not ready, and about nodes whose upgrade is under way.
func (t *taker) readEvents(ctx context.Context) error {
	troubled := t.troubled()
	var owners []object.Ref
	own := t.stackNamespaces()
	for _, namespace := range distinct(append(slices.Clone(own), corev1.NamespaceDefault)) { // the latter has those about nodes
		events, err := t.client.List(ctx, object.Event.In(namespace, ""), kube.Filter{Fields: "type!=Normal"})
		if err := t.noteRequiredRead(object.Event.In(namespace, ""), err); err != nil {
			return err
		}
		for _, e := range events {
			about := object.Object(e.Map("involvedObject"))
			ref := object.Ref{Kind: about.Kind(), Namespace: about.Text("namespace"), Name: about.Text("name")}
			if troubled[ref] {
				t.keep(e)
			}
			if e.Text("reason") == "FailedCreate" && slices.Contains(own, namespace) {
				ref.APIVersion = about.Text("apiVersion")
				owners = append(owners, ref)
				t.keep(e)
			}
		}
	}
	return t.get(ctx, owners...)
}

// troubled has the operator's pods that are not ready, and the nodes that are being upgraded.
// Its keys have no API version, as an event need not give one.
func (t *taker) troubled() map[object.Ref]bool {
	troubled := map[object.Ref]bool{}
	for _, pod := range t.Snapshot.Pods {
		if slices.Contains(t.operatorNamespaces, pod.Namespace) && !upgrade.IsReady(&pod) {
			troubled[object.Ref{Kind: object.Pod.Kind, Namespace: pod.Namespace, Name: pod.Name}] = true
		}
	}
	for name := range t.upgradingNodes() {
		troubled[object.Ref{Kind: object.Node.Kind, Name: name}] = true
	}
	return troubled
}
