package chart

import (
	"image"
	"math/rand/v2"
	"testing"
)

func TestNodesOfAGraphAreApartAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		nodes, downward := 1+random.IntN(12), round%2 == 0
		var edges []Edge
		for to := 1; to < nodes; to++ {
			for range random.IntN(3) {
				edges = append(edges, Edge{random.IntN(to), to})
			}
		}
		g := NewGraph(nodes, edges, downward)
		box := func(node int) image.Rectangle {
			return image.Rect(0, 0, NodeWidth, NodeHeight).Add(image.Point(g.Nodes[node]))
		}
		for node := range nodes {
			if !box(node).In(image.Rect(0, 0, g.Width, g.Height)) {
				t.Fatalf("%v: node %d is outside", edges, node)
			}
			for other := range node {
				if box(node).Overlaps(box(other)) {
					t.Fatalf("%v: nodes %d and %d overlap", edges, node, other)
				}
			}
		}
		for _, edge := range edges {
			if from, to := box(edge.From).Max, box(edge.To).Min; (downward && from.Y >= to.Y) || (!downward && from.X >= to.X) {
				t.Fatalf("%v: %v leads backward", edges, edge)
			}
		}
	}
}
