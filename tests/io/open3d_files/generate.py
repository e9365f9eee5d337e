"""Write the PLY and PCD fixtures in this directory. Run it with Open3D installed."""

from pathlib import Path

import numpy as np
import open3d as o3d

DIRECTORY = Path(__file__).parent


def write_fixtures():
    rng = np.random.default_rng(0)
    points = rng.uniform(-5, 5, (24, 3)).round(3)
    points[8:, 2] = 1.5  # repeated values give the LZF stream back-references
    colors = rng.integers(0, 256, (24, 3))
    np.savetxt(DIRECTORY / "expected.txt", np.column_stack([points, colors]), "%g")

    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    cloud.colors = o3d.utility.Vector3dVector(colors / 255)
    cloud.normals = o3d.utility.Vector3dVector(np.tile([0.0, 0.0, 1.0], (24, 1)))
    for suffix in ("ply", "pcd"):
        o3d.io.write_point_cloud(DIRECTORY / f"ascii.{suffix}", cloud, write_ascii=True)
        o3d.io.write_point_cloud(DIRECTORY / f"binary.{suffix}", cloud)
    o3d.io.write_point_cloud(DIRECTORY / "compressed.pcd", cloud, compressed=True)

    # The tensor API has a separate writer.
    tensor_cloud = o3d.t.geometry.PointCloud.from_legacy(cloud)
    o3d.t.io.write_point_cloud(str(DIRECTORY / "tensor.pcd"), tensor_cloud, write_ascii=True)

    triangles = o3d.utility.Vector3iVector(np.arange(24).reshape(8, 3))
    mesh = o3d.geometry.TriangleMesh(cloud.points, triangles)
    mesh.vertex_colors = cloud.colors
    o3d.io.write_triangle_mesh(DIRECTORY / "mesh.ply", mesh)


if __name__ == "__main__":
    write_fixtures()
