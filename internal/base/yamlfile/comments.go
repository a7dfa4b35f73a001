package yamlfile

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// KeepComments returns next, which Marshal wrote, with the comments of the earlier file. Each stays with its key or its list item.
// One whose entry is gone, or is written in another way, moves to the end, so that none is lost.
func KeepComments(earlier, next []byte) []byte {
	var from, to yaml.Node
	if yaml.Unmarshal(earlier, &from) != nil || yaml.Unmarshal(next, &to) != nil || len(commentsIn(&from)) == 0 {
		return next
	}
	moveComments(&from, &to)
	for _, comment := range commentsIn(&from) {
		to.FootComment = strings.TrimSpace(to.FootComment + "\n" + comment)
	}
	return MarshalNode(&to)
}

func commentsIn(n *yaml.Node) []string {
	comments := []string{n.HeadComment, n.LineComment}
	for _, child := range n.Content {
		comments = append(comments, commentsIn(child)...)
	}
	return slices.DeleteFunc(append(comments, n.FootComment), func(comment string) bool { return comment == "" })
}

func moveComments(from, to *yaml.Node) {
	if from.Kind != to.Kind {
		return
	}
	to.HeadComment, from.HeadComment = from.HeadComment, ""
	to.FootComment, from.FootComment = from.FootComment, ""
	switch from.Kind {
	case yaml.MappingNode:
		moveCommentsOfKeys(from, to)
	case yaml.ScalarNode:
		to.LineComment, from.LineComment = from.LineComment, ""
	default:
		for _, item := range from.Content {
			i := slices.IndexFunc(to.Content, func(other *yaml.Node) bool { return from.Kind == yaml.DocumentNode || saysTheSame(item, other) })
			if i >= 0 && len(commentsIn(to.Content[i])) == 0 {
				moveComments(item, to.Content[i])
				raise(item, to.Content[i])
			}
		}
	}
}

func moveCommentsOfKeys(from, to *yaml.Node) {
	for earlier := range slices.Chunk(from.Content, 2) {
		for next := range slices.Chunk(to.Content, 2) {
			if earlier[0].Value != next[0].Value {
				continue
			}
			moveComments(earlier[0], next[0])
			moveComments(earlier[1], next[1])
			raise(earlier[1], next[0])
			if next[1].Style == yaml.FlowStyle { // the library would put the key's on the next line
				raise(next[0], next[0])
			}
		}
	}
}

func saysTheSame(a, b *yaml.Node) bool {
	var first, second any
	return a.Decode(&first) == nil && b.Decode(&second) == nil && reflect.DeepEqual(first, second)
}

// raise moves the comment at the end of from's line to above to, which may take several lines.
func raise(from, to *yaml.Node) {
	to.HeadComment = strings.TrimSpace(to.HeadComment + "\n" + from.LineComment)
	from.LineComment = ""
}
