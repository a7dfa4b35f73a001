package siteedit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/site"
)

func addGPUClient(e *editor, arg string) (string, error) {
	if !gpuoperator.IsWorkload(arg) {
		if _, err := e.bundle.Component(arg); err != nil {
			return "", hint.Wrap(err).WithHint("write a workload outside the bundle as KIND/NAMESPACE/NAME")
		}
	}
	client, err := e.clientName(arg)
	if err != nil {
		return "", err
	}
	e.site.GPUClients = append(e.site.GPUClients, client)
	return "", nil
}

func removeGPUClient(e *editor, arg string) (bool, error) {
	client, err := e.clientName(arg)
	if err != nil {
		return false, err
	}
	return deleteItem(&e.site.GPUClients, client), nil
}

// clientName returns the one spelling of a GPU client that a site stores.
func (e *editor) clientName(arg string) (string, error) {
	if !gpuoperator.IsWorkload(arg) {
		return e.bundle.NameOf(arg), nil
	}
	ref, err := gpuoperator.ParseWorkload(arg)
	if err != nil {
		return "", err
	}
	return gpuoperator.WorkloadName(ref), nil
}

func addDeploySelector(e *editor, arg string) (string, error) {
	name, operand, hasOperand := strings.Cut(arg, "=")
	if !hasOperand {
		return "", errors.New("write it as COMPONENT=OPERAND, like nvsentinel=dcgm")
	}
	c, err := e.bundle.Component(name)
	if err != nil {
		return "", err
	}
	e.site.DeploySelectors[c.Name] = strings.TrimPrefix(operand, gpuoperator.DeployPrefix)
	return c.Name, nil
}

func removeDeploySelector(e *editor, arg string) (bool, error) {
	name, operand, hasOperand := strings.Cut(arg, "=")
	component := e.bundle.NameOf(name)
	current, found := e.site.DeploySelectors[component]
	if !found || hasOperand && current != strings.TrimPrefix(operand, gpuoperator.DeployPrefix) {
		return false, nil
	}
	delete(e.site.DeploySelectors, component)
	return true, nil
}

func listDeploySelectors(s site.Site) []string {
	var out []string
	for _, component := range slices.Sorted(maps.Keys(s.DeploySelectors)) {
		out = append(out, component+"="+s.DeploySelectors[component])
	}
	return out
}
