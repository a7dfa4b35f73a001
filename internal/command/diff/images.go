package diff

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/internal/render/images"
)

// imageVersions returns the tags or digests of each image in objects.
func imageVersions(objects map[string]object.Object) map[string][]string {
	byName := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		for _, image := range images.Names(images.Of(objects[key])) {
			name, version := imageref.Split(image)
			version = cmp.Or(version, "(no tag)")
			if !slices.Contains(byName[name], version) {
				byName[name] = append(byName[name], version)
			}
		}
	}
	return byName
}

// sharedNaming reads the unchanged objects whose text has word in it.
func (s *side) sharedNaming(word string) map[string]object.Object {
	found := map[string]object.Object{}
	for _, doc := range s.shared {
		if strings.Contains(doc.Text, word) {
			objects, _ := s.objectsOf(doc) // a problem that both sides have is for check to report
			for _, o := range objects {
				found[s.key(o)] = o
			}
		}
	}
	return found
}

func (p *pair) compareImages() {
	before, after := imageVersions(p.old.objects), imageVersions(p.new.objects)
	for _, name := range sortedKeys(before, after) {
		was, now := minus(before[name], after[name]), minus(after[name], before[name])
		if (len(was) == 0) != (len(now) == 0) { // an object that comes or goes may share its image with one that stays
			staying := imageVersions(p.new.sharedNaming(path.Base(name)))[name]
			was = minus(was, staying)
			now = minus(now, staying)
		}
		removed, added := strings.Join(was, ", "), strings.Join(now, ", ")
		switch {
		case removed != "" && added != "":
			p.add(Images, "%s  %s → %s", name, removed, added)
		case removed != "":
			p.add(Images, "%s  - %s", name, removed)
		case added != "":
			p.add(Images, "%s  + %s", name, added)
		}
	}
}
