package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"

	"aicr.example/aicr/internal/values"
)

// Archive returns the chart as it was published. One from a folder is packed with fixed times, so that its digest is stable.
func (c *Chart) Archive() ([]byte, error) {
	if c.archive != nil {
		return c.archive, nil
	}
	var buf bytes.Buffer
	zw := gzip.NewWriter(&buf)
	tw := tar.NewWriter(zw)
	for _, file := range c.loaded.Raw {
		if err := tw.WriteHeader(&tar.Header{Name: c.loaded.Name() + "/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := tw.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(tw.Close(), zw.Close())
	return buf.Bytes(), err
}

// Metadata returns Chart.yaml as JSON.
func (c *Chart) Metadata() []byte { return values.JSON(c.loaded.Metadata) }
