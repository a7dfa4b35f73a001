// Package export writes a filled bundle as files, for Flux, Argo CD or plain Helm to apply. It changes no cluster.
package export

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/oci"
)

// FirstExport is a folder that holds no earlier export.
const FirstExport finding.Kind = "first-export"

// Request is one run of install --export.
type Request struct {
	Dir string
	// Deployer and Namespace are "" for those of the earlier export, or else the defaults.
	Deployer, Namespace string
	// KubeVersion picks the API version of the admission policies. It is "" for that of the earlier export, or else v1.
	KubeVersion string
	// Target is what is known of the cluster. Its version stands in for KubeVersion where the site has policies.
	Target command.Target
	// Recorded is the record that the Target's client has read there. Where it exists, the export is compared with it.
	Recorded record.Record
	// Kubeconfig and Context, unless "", pick the cluster in the commands that are left to the user.
	Kubeconfig, Context string
	// SiteFile, unless "", is for record.Record's.
	SiteFile string
	// Bundle is nil for the one that was exported before.
	Bundle   *bundlesource.Source
	Flags    *siteedit.Flags
	Registry *oci.Client
	// Hold, unless nil, holds the nodes between the answer and the first write. The change is then judged as a guarded one.
	Hold func(context.Context, *change.Drivers) error
	// ReplacesFailing says that the cluster was seen failing with the folder's earlier bundle.
	ReplacesFailing bool
	// Confirm stands between the findings and the first write.
	Confirm command.Confirm
	// DryRun leaves the folder as it is, and asks nothing.
	DryRun bool
}

// Report is what an export wrote.
type Report struct {
	finding.Report
	Bundle   bundlesource.Origin   `json:"bundle"`
	Deployer string                `json:"deployer"`
	Changes  []desired.ValueChange `json:"changes"`
	Drivers  *change.Drivers       `json:"drivers,omitempty"`
	Files    []File                `json:"files"`
	// Next is what is left for the user to do.
	Next []string `json:"next"`

	stack *desired.Stack
}

// Stack returns what was exported.
func (r *Report) Stack() *desired.Stack { return r.stack }

// Wrote reports whether any file changed.
func (r *Report) Wrote() bool {
	return slices.ContainsFunc(r.Files, func(f File) bool { return f.Action != "unchanged" })
}

// SiteFileIn returns the site file of an export's folder, or "" if it has none.
func SiteFileIn(dir string) string {
	path := filepath.Join(dir, siteFile)
	if _, err := os.Stat(path); dir == "" || err != nil {
		return ""
	}
	return path
}

// File is one file of the export.
type File struct {
	Path string `json:"path"`
	// Action is written, unchanged or removed.
	Action string `json:"action"`
}

// export is a Request on its way to files.
type export struct {
	Request
	stack *desired.Stack
	state state
	// record is nil for a bundle that is too large for one.
	record object.Object
	files  map[string][]byte
	next   []string

	findings []finding.Finding
}

func (e *export) report(findings ...finding.Finding) { e.findings = append(e.findings, findings...) }

// Run writes the export. The folder keeps the site, so that flags add to it as they do to a cluster's record.
func Run(ctx context.Context, req Request) (*Report, error) {
	if req.Deployer != "" && !slices.Contains(deployer.Names(), req.Deployer) {
		return nil, fmt.Errorf("--deployer: %w", suggest.Unknown("deployer", req.Deployer, deployer.Names()))
	}
	unlock, err := lockFolder(ctx, req.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	folder, err := readFolder(req.Dir)
	if err != nil {
		return nil, err
	}
	if req.Bundle != nil {
		if err := req.Bundle.CheckOutside(req.Dir); err != nil {
			return nil, err
		}
	}
	if req.Bundle, err = chooseBundle(ctx, req, folder); err != nil {
		return nil, err
	}
	edited, err := editSite(req, folder)
	if err != nil {
		return nil, err
	}
	wasVerified := edited.Restored || req.Bundle.IsOnRecord(folder.state.Bundle)
	if err := req.Bundle.Verify(ctx, req.Registry, edited.SignerToCheck(wasVerified)); err != nil {
		return nil, err
	}
	req.SiteFile = cmp.Or(req.SiteFile, folder.record.SiteFile)
	e := &export{Request: req, state: folder.state.next(req, edited), files: map[string][]byte{}}
	if e.stack, err = desired.New(req.Bundle.Bundle, edited.Site, e.state.Namespace); err != nil {
		place := bundlefiles.Place{Reference: req.Bundle.Reference}
		switch {
		case e.state.tool().FetchesBundle:
			place.Fetched = place.Reference
		case !oci.IsReference(place.Reference) && !filepath.IsAbs(place.Reference): // the folder's record is the only copy in reach
			place.Reference = req.Dir
		}
		return nil, bundlefiles.BakedIn(place, err)
	}
	if err := e.refuseInClear(folder); err != nil {
		return nil, err
	}
	if edited.Site.Enforce {
		e.KubeVersion = cmp.Or(e.KubeVersion, e.Target.KubeVersion)
	}
	if err := e.addPolicies(); err != nil {
		return nil, err
	}
	result, err := e.judge(ctx, folder, edited)
	if err != nil {
		return nil, err
	}
	e.addRecord(folder)
	if err := e.addFiles(); err != nil {
		return nil, err
	}
	if err := e.verifyCharts(ctx, folder.state); err != nil {
		return nil, err
	}
	e.askForGuard(result.Drivers)
	result.Next = e.next
	e.reportRemovals(folder.state)
	if folder.state.Deployer == "" && folder.siteData == nil && !req.Recorded.Exists() {
		e.report(finding.Notef(FirstExport, "%s holds no earlier export, so its site has only what this command gives", req.Dir))
	}
	e.report(sitecheck.Warnings(e.stack)...)
	if folder.state.Bundle.Identity != req.Bundle.Identity && (e.record != nil || !e.state.tool().FetchesBundle) {
		e.report(sitecheck.BundledSecrets(e.stack, "the export")...)
	}
	e.addSiteFile(folder)
	result.Add(finding.At(e.place(), e.findings)...)
	if result.Fails(false) {
		result.Next = slices.Insert(result.Next, 0, "fix the findings first")
	}
	e.state.remember(e.stack)
	if req.DryRun {
		result.Files, _, err = folder.compare(e.files)
		return result, err
	}
	if err := req.Confirm(ctx, result.Findings); err != nil {
		return nil, err
	}
	if req.Hold != nil {
		if err := req.Hold(ctx, result.Drivers); err != nil {
			return nil, err
		}
	}
	result.Files, err = folder.write(e.files, e.state)
	return result, err
}

// chooseBundle returns the bundle that was given, or else the one that was exported before: from the folder's record, or fetched again.
func chooseBundle(ctx context.Context, req Request, folder *folder) (*bundlesource.Source, error) {
	before := folder.state.Bundle
	if req.Bundle != nil && !req.Bundle.StandsFor(before) {
		return req.Bundle, req.Bundle.CheckImplied(before)
	}
	if recorded := folder.record; recorded.Exists() && recorded.Bundle == before {
		recorded.CollectSecrets(redact.From(ctx))
		return recorded.Source(), nil
	}
	if !oci.IsReference(before.Reference) {
		return nil, bundlesource.ErrNone
	}
	return bundlesource.Open(ctx, req.Registry, before.Reference)
}

// resources lists the files that a kustomization.yaml in the folder applies. A manifests folder has a Kustomization of its own.
func (e *export) resources() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		if strings.HasSuffix(name, ".yaml") && !strings.Contains(name, "/manifests/") {
			names = append(names, name)
		}
	}
	return names
}

// Describe lays the result out.
func (r *Report) Describe(doc *report.Doc) {
	desired.DescribeChanges(doc, r.Changes)
	var rows [][]string
	for _, f := range r.Files {
		if f.Action != "unchanged" {
			rows = append(rows, []string{f.Path, f.Action})
		}
	}
	doc.Table(nil, rows)
	if len(rows) == 0 {
		doc.Text("No file needed a change.")
	}
	doc.Section("Next", r.Next)
}
