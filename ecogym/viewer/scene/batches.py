"""Many copies of one mesh in viser's scene."""

# mypy: allow-untyped-calls
# (trimesh has few annotations)

import numpy as np
import trimesh
import viser
from PIL import Image
from trimesh.visual.material import PBRMaterial
from trimesh.visual.texture import TextureVisuals

from ecogym.viewer.scene.meshes import Mesh
from ecogym.world.records import Table

_UPRIGHT = np.array([[1.0, 0.0, 0.0, 0.0]])


class Batch:
    """viser tints a copy as a whole, so the faces with colours of their own are drawn apart."""

    def __init__(
        self,
        scene: viser.SceneApi,
        name: str,
        mesh: Mesh,
        *,
        opacity: float | None = None,
        shadows: bool = False,
    ) -> None:
        self._tinted: viser.BatchedMeshHandle | None = None
        self._handles: list[viser.BatchedMeshHandle | viser.BatchedGlbHandle] = []
        plain = np.isnan(mesh.colours[:, 0])
        nowhere = (_UPRIGHT, np.zeros((1, 3)))
        if plain.any():
            self._tinted = scene.add_batched_meshes_simple(
                f"{name}-tinted",
                *_indexed(mesh.triangles[plain]),
                *nowhere,
                lod="off",
                opacity=opacity,
                flat_shading=True,
                cast_shadow=shadows,
                receive_shadow=shadows,
                visible=False,
            )
            self._handles.append(self._tinted)
        if not plain.all():
            painted = scene.add_batched_glb(
                f"{name}-painted",
                painted_glb(Mesh(mesh.triangles[~plain], mesh.colours[~plain])),
                *nowhere,
                lod="off",
                cast_shadow=shadows,
                receive_shadow=shadows,
                visible=False,
            )
            self._handles.append(painted)

    def place(
        self,
        positions: Table,
        turns: Table | None = None,
        scales: Table | float = 1.0,
        tints: Table | None = None,
    ) -> None:
        """`scales` has one factor for each copy or three. viser sends only what has changed."""
        count = len(positions)
        for handle in self._handles:
            handle.visible = count > 0
            if count:
                handle.batched_positions = positions
                handle.batched_wxyzs = _UPRIGHT.repeat(count, 0) if turns is None else turns
                sized = np.full(count, scales) if np.ndim(scales) == 0 else np.asarray(scales)
                handle.batched_scales = sized.astype(np.float32)
        if count and self._tinted is not None and tints is not None:
            self._tinted.batched_colors = np.broadcast_to(linear(tints), (count, 3))

    def hide(self) -> None:
        self.place(np.empty((0, 3)))


def linear(colours: Table) -> Table:
    """sRGB as the bytes of linear light that viser takes for copies and glTF for corners."""
    return np.asarray(np.rint(255 * (np.clip(colours, 0, 255) / 255) ** 2.2), np.uint8)


def rotations(yaw: Table, pitch: Table | float = 0.0, roll: Table | float = 0.0) -> Table:
    """Quaternions, w first. A positive pitch lowers the nose."""
    a, b, c = (np.cos(np.multiply(it, 0.5)) for it in (yaw, pitch, roll))
    x, y, z = (np.sin(np.multiply(it, 0.5)) for it in (yaw, pitch, roll))
    parts = (
        a * b * c + x * y * z,
        a * b * z - x * y * c,
        a * y * c + x * b * z,
        x * b * c - a * y * z,
    )
    return np.stack(parts, axis=-1)


def lying_on(slopes: tuple[Table, Table]) -> Table:
    """The rotations that lay flat things on ground that rises so, to the east and the north."""
    return rotations(np.zeros_like(slopes[0]), -np.arctan(slopes[0]), np.arctan(slopes[1]))


def _indexed(triangles: Table) -> tuple[Table, Table]:
    corners, indices = np.unique(triangles.reshape(-1, 3).round(6), axis=0, return_inverse=True)
    return corners, indices.reshape(-1, 3)


def _matt(texture: Image.Image | None = None) -> PBRMaterial:
    return PBRMaterial(baseColorTexture=texture, metallicFactor=0.0, roughnessFactor=1.0)


def painted_glb(mesh: Mesh) -> bytes:
    corners = mesh.triangles.reshape(-1, 3)
    visual = TextureVisuals(material=_matt())
    colours = np.pad(linear(mesh.colours), ((0, 0), (0, 1)), constant_values=255)
    visual.vertex_attributes["color"] = colours.repeat(3, axis=0)
    return _glb(corners, np.arange(len(corners)).reshape(-1, 3), visual)


def textured_glb(corners: Table, triangles: Table, uv: Table, texture: Image.Image) -> bytes:
    return _glb(corners, triangles, TextureVisuals(uv=uv, material=_matt(texture)))


def _glb(corners: Table, triangles: Table, visual: TextureVisuals) -> bytes:
    mesh = trimesh.Trimesh(corners, triangles, visual=visual, process=False)
    return bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(mesh), include_normals=False))
