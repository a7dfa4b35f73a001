package snapshot

import (
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/flux"
)

// trimAndHide trims the objects, and takes the secrets out of all that is saved. One that shows anywhere is hidden everywhere.
func (t *taker) trimAndHide(secrets *redact.Secrets) {
	items := t.inOrder()
	var whole []object.Object
	for _, it := range items {
		whole = append(whole, it.live)
		if it.live.Kind() != object.Event.Kind {
			t.standIns.Public(it.live.Name(), it.live.Ref().Namespace)
		}
	}
	t.learnFromPolicies()
	trimmer := trim.New(whole)
	trimmed := make([]object.Object, len(items))
	for i, it := range items {
		trimmed[i] = trimmer.Object(it.live, it.role)
		t.learn(it, trimmed[i])
	}
	for i, it := range items {
		t.Snapshot.Objects = append(t.Snapshot.Objects, t.hide(secrets, it, trimmed[i]))
	}
	for i := range t.Snapshot.Releases {
		release := &t.Snapshot.Releases[i]
		release.Values = t.standIns.In(release.Values)
		release.Chart.Defaults = t.standIns.In(release.Chart.Defaults)
		release.Info.Description = t.hideInMessage(secrets, release.Info.Description)
	}
	images := map[string]string{}
	for i := range t.Snapshot.Pods {
		messages, podImages := trim.Texts(&t.Snapshot.Pods[i])
		for _, message := range messages {
			*message = t.hideInMessage(secrets, *message)
		}
		for _, image := range podImages {
			if _, seen := images[*image]; !seen {
				images[*image] = t.standIns.Text(*image)
			}
			*image = images[*image]
		}
	}
}

func (t *taker) learn(it *item, trimmed object.Object) {
	if it.isRecord || trimmed.Kind() == trim.CRD.Kind {
		return
	}
	t.standIns.Learn(trimmed.Map("spec"))
	for _, path := range trim.ValuesTexts(trimmed) {
		tree, _ := parseValues(trimmed.Text(path...))
		t.standIns.Learn(tree)
	}
}

func (t *taker) hide(secrets *redact.Secrets, it *item, trimmed object.Object) object.Object {
	switch {
	case it.isRecord:
		trimmed["binaryData"] = it.live["binaryData"]
		return trimmed
	case trimmed.Kind() == trim.CRD.Kind:
		return trimmed
	}
	saved := trimmed.Copy()
	for _, field := range []string{"spec", "data"} {
		if tree := trimmed.Map(field); tree != nil {
			saved[field] = t.standIns.In(tree)
		}
	}
	for _, path := range trim.ValuesTexts(trimmed) {
		if text := trimmed.Text(path...); it.want != nil && text == it.want.Text(path...) {
			saved.Set(text, path...)
		} else {
			saved.Set(t.hideInValues(text), path...)
		}
	}
	if strings.HasSuffix(saved.Ref().Group(), ".fluxcd.io") {
		for i, condition := range flux.Read(trimmed).Status.Conditions { // without what Flux quotes of a Secret
			saved.Items("status", "conditions")[i]["message"] = condition.Message
		}
	}
	if saved.Ref().In("", "") == object.Event {
		t.hideMessages(secrets, values.Map(saved))
	}
	t.hideMessages(secrets, saved["status"])
	return it.asRecorded(saved)
}

// hideMessages searches each field in v that is called message.
func (t *taker) hideMessages(secrets *redact.Secrets, v any) {
	switch v := v.(type) {
	case values.Map:
		for key, field := range v {
			if text, isText := field.(string); isText && key == "message" {
				v[key] = t.hideInMessage(secrets, text)
			}
			t.hideMessages(secrets, field)
		}
	case []any:
		for _, item := range v {
			t.hideMessages(secrets, item)
		}
	}
}

// hideInValues writes Helm values anew, since a search of the text would miss a secret whose name is on another line, or in a comment.
func (t *taker) hideInValues(text string) string {
	tree, isValues := parseValues(text)
	if !isValues {
		return redact.Hidden
	}
	return "# Written anew for the snapshot.\n" + string(yamlfile.Marshal(t.standIns.In(tree)))
}

func parseValues(text string) (tree values.Map, ok bool) {
	err := yamlfile.Reader{Exact: true}.Decode([]byte(text), &tree)
	return tree, err == nil
}

// hideInMessage searches others' text for every secret that is known, and for whatever looks like one.
func (t *taker) hideInMessage(secrets *redact.Secrets, text string) string {
	if _, seen := t.hiddenMessages[text]; !seen {
		t.hiddenMessages[text] = redact.Text(t.standIns.Hide(secrets.Hide(text)))
	}
	return t.hiddenMessages[text]
}
