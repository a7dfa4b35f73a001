package bundler_test

import (
	"fmt"
	"log"

	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
)

func ExampleBuild() {
	registry, err := recipe.LoadRegistry("")
	if err != nil {
		log.Fatal(err)
	}
	r, err := registry.Load("default")
	if err != nil {
		log.Fatal(err)
	}
	built, err := bundler.Build(r, bundler.Options{Dynamic: []string{"gpu-operator:daemonsets.tolerations"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(built.Bundle.Components[1].Placeholders)
	// Output: [daemonsets.tolerations node-feature-discovery.worker.tolerations]
}
