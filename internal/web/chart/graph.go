package chart

import (
	"cmp"
	"fmt"
	"slices"
)

// The sizes in a graph, in its own units.
const (
	NodeWidth  = 160
	NodeHeight = 78
	// laneSize is the room that an edge takes where it passes a rank.
	laneSize = 6
	slotGap  = 12
	rankGap  = 44
	// graphUnit is how many units make a rem.
	graphUnit = 14.0
)

// Edge leads from a node to one that comes after it. Nodes are numbered from 0.
type Edge struct{ From, To int }

// Point is the upper left corner of a node.
type Point struct{ X, Y int }

// Graph is nodes and edges, laid out in the order in which they were given.
type Graph struct {
	Width, Height int
	Nodes         []Point
	// Paths are those of the edges, for SVG.
	Paths []string
}

// Rems is the graph's width on a page.
func (g *Graph) Rems() string { return fmt.Sprintf("%.2frem", float64(g.Width)/graphUnit) }

// slot is a node's place in its rank, or a lane by which that node's edges pass a later rank.
type slot struct {
	node, rank int
	before     []*slot
	// middle is measured across the ranks' direction.
	middle, size int
}

// NewGraph puts each node in a rank after those that lead to it. Ranks go to the right, or else
// downward. No edge crosses a node. Each edge must lead to a node with a higher number.
func NewGraph(nodes int, edges []Edge, downward bool) *Graph {
	along, across := NodeWidth, NodeHeight
	point := func(a, b int) Point { return Point{a, b} }
	if downward {
		along, across = across, along
		point = func(a, b int) Point { return Point{b, a} }
	}
	ranks, own := rankNodes(nodes, edges, across)
	routes := routeEdges(ranks, own, edges)
	breadth := arrange(ranks)

	start := func(s *slot) int { return s.rank * (along + rankGap) }
	size := point(len(ranks)*(along+rankGap)-rankGap, breadth)
	g := &Graph{Width: size.X, Height: size.Y}
	for _, s := range own {
		g.Nodes = append(g.Nodes, point(start(s), s.middle-across/2))
	}
	at := func(a, b int) string { return fmt.Sprint(point(a, b).X, point(a, b).Y) }
	for _, route := range routes {
		path := "M" + at(start(route[0])+along, route[0].middle)
		for i, s := range route[1:] {
			bend := start(s) - rankGap/2
			path += "C" + at(bend, route[i].middle) + " " + at(bend, s.middle) + " " + at(start(s)-laneSize, s.middle)
			if i+2 < len(route) {
				path += "L" + at(start(s)+along, s.middle)
			} else {
				path += "L" + at(start(s), s.middle)
			}
		}
		g.Paths = append(g.Paths, path)
	}
	return g
}

func rankNodes(nodes int, edges []Edge, size int) (ranks [][]*slot, own []*slot) {
	for node := range nodes {
		s := &slot{node: node, size: size}
		for _, edge := range edges {
			if edge.To == node {
				s.rank = max(s.rank, own[edge.From].rank+1)
			}
		}
		if s.rank == len(ranks) {
			ranks = append(ranks, nil)
		}
		own, ranks[s.rank] = append(own, s), append(ranks[s.rank], s)
	}
	return ranks, own
}

// routeEdges returns the slots that each edge goes through, and adds lanes to the ranks.
func routeEdges(ranks [][]*slot, own []*slot, edges []Edge) (routes [][]*slot) {
	for _, edge := range edges {
		route, to := []*slot{own[edge.From]}, own[edge.To]
		for rank := route[0].rank + 1; rank < to.rank; rank++ {
			lane := slices.IndexFunc(ranks[rank], func(s *slot) bool { return s.node == edge.From })
			if lane < 0 {
				lane = len(ranks[rank])
				ranks[rank] = append(ranks[rank], &slot{node: edge.From, rank: rank, size: laneSize, before: []*slot{route[len(route)-1]}})
			}
			route = append(route, ranks[rank][lane])
		}
		to.before = append(to.before, route[len(route)-1])
		routes = append(routes, append(route, to))
	}
	return routes
}

// arrange puts each slot as near as it can to those that lead to it, so that few edges cross. It returns the room that they take.
func arrange(ranks [][]*slot) (breadth int) {
	extent := func(rank []*slot) (sum int) {
		for _, s := range rank {
			sum += s.size + slotGap
		}
		return sum - slotGap
	}
	for _, rank := range ranks {
		breadth = max(breadth, extent(rank))
	}
	for _, rank := range ranks {
		for _, s := range rank {
			for _, before := range s.before {
				s.middle += before.middle / len(s.before)
			}
		}
		slices.SortStableFunc(rank, func(a, b *slot) int { return cmp.Compare(a.middle, b.middle) })
		free := 0
		for i, s := range rank {
			start := min(max(s.middle-s.size/2, free), breadth-extent(rank[i:]))
			s.middle, free = start+s.size/2, start+s.size+slotGap
		}
	}
	return breadth
}
