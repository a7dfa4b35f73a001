package record

import (
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// CopyRef names the record's copy. It is read only when the record is missing.
func CopyRef(namespace string) object.Ref { return object.ConfigMap.In(namespace, name+"-copy") }

// Copy returns the ConfigMap at CopyRef.
func (r Record) Copy() (object.Object, error) { return r.encodeAt(CopyRef(r.Namespace)) }

func (r Record) encodeAt(ref object.Ref) (object.Object, error) {
	o, err := r.Unstored().Encode()
	if err == nil {
		o.Set(ref.Name, "metadata", "name")
	}
	return o, err
}

// IsCopiedIn reports whether live, which may be nil, is the same as Copy.
func (r Record) IsCopiedIn(live object.Object) bool { return values.Equal(live["data"], r.data()) }

// CheckNotLost returns an error if a stack is installed whose site nothing holds, so that to go on would take the site for empty.
func (r Record) CheckNotLost() error {
	if !r.Lost || r.Exists() {
		return nil
	}
	return hint.Errorf("the record %s and its copy are missing, but a stack is installed there", Ref(r.Namespace)).
		WithHint("unless you have its site file, get one from the releases: aicr import BUNDLE -n %s > site.yaml", r.Namespace).
		WithHint("then write the record again: aicr install BUNDLE -n %s --site site.yaml", r.Namespace)
}

// CheckExists returns an error unless there is a record.
func (r Record) CheckExists() error {
	if r.Exists() || r.Lost {
		return r.CheckNotLost()
	}
	return hint.Errorf("aicr install has left no record in the namespace %s of this cluster", r.Namespace).
		WithHint("check -n and --context").
		WithHint("an export without aicr-record.yaml gains the record when you export it again: aicr install --export DIR")
}
