"""A GeoJSON document as valid shapes, with their properties and coordinate system."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from shapely.errors import ShapelyError
from shapely.geometry import shape

from federation.errors import FedmineError
from federation.text import counted
from fedmine.data_warning import warn
from fedmine.spatial.options import PLANE

Shapes = NDArray[Any]
Places = NDArray[np.intp]

DEGREES = CRS("OGC:CRS84")
_LIMITS = np.array([180, 90]) + 1e-6  # exports round, as in 180.00000000000006
_MOST_POINTS = 20_000_000
_STRAIGHT_METRES = 500


@dataclass(frozen=True)
class Layer:
    label: str
    """For messages."""
    ids: list[Any]
    properties: list[Mapping[str, Any]]
    shapes: Shapes
    """Valid; None where a feature has none."""
    crs: CRS | None
    """None on a plane."""

    def error(self, text: str) -> FedmineError:
        return FedmineError(f"{self.label}: {text}")

    def warn(self, text: str) -> None:
        warn(f"{self.label}: {text}")

    def is_copy_of(self, other: "Layer") -> bool:
        is_alike = (self.ids, self.properties, self.crs) == (other.ids, other.properties, other.crs)
        return is_alike and np.array_equal(self.shapes, other.shapes)

    def values(self, name: str) -> list[Any]:
        """A property of each feature. Unless one is so named, `id` is the feature's own."""
        properties = self.properties
        if not properties or any(name in own for own in properties):
            return [own.get(name) for own in properties]
        if name == "id" and any(own is not None for own in self.ids):
            return self.ids
        known = list(dict.fromkeys(name for own in properties for name in own))
        raise self.error(
            f"no feature has the property {name!r}; there are {', '.join(known[:20]) or 'none'}"
        )

    def in_degrees(self, shapes: Shapes) -> Shapes:
        """These shapes of the layer, in longitude and latitude on WGS 84."""
        assert self.crs is not None
        moved = not self.crs.equals(DEGREES, ignore_axis_order=True)
        if self.crs.is_projected:
            # What is straight in one system is a curve in another.
            shapes = dense(shapes, _STRAIGHT_METRES / self.crs.axis_info[0].unit_conversion_factor)
        if moved:
            try:
                move = Transformer.from_crs(self.crs, DEGREES, always_xy=True).transform
            except ProjError:
                raise self.error(f"{self.crs.name} is not on Earth; set crs to plane") from None
            shapes = shapely.transform(shapes, lambda xy: np.column_stack(move(*xy.T)))
        if not _are_degrees(shapes):
            system = f"in {self.crs.name}" if moved else "longitude and latitude, in that order"
            raise self.error(
                f"the coordinates are not {system}; set crs to their system, such as EPSG:27700, "
                "or to plane"
            )
        self._check_short_edges(shapes)
        return _repaired(shapes) if moved else shapes

    def _check_short_edges(self, shapes: Shapes) -> None:
        west, _, east, _ = shapely.bounds(shapes).T
        lines, _ = outlines(shapes[east - west > 180])
        points, line = shapely.get_coordinates(lines, return_index=True)
        x, is_cut = points[:, 0], abs(points[:, 0]) > 180 - 1e-6
        if ((abs(np.diff(x)) > 180) & (np.diff(line) == 0) & ~(is_cut[1:] & is_cut[:-1])).any():
            raise self.error(
                "an edge spans over 180° of longitude, so it may run either way round; cut shapes "
                "at the antimeridian, or add a point along the edge"
            )


def read_layer(data: Any, name: str, crs: str | None) -> Layer:
    """`crs` is for a document that names none."""
    label = str(data) if isinstance(data, str | os.PathLike) else name
    try:
        document = _document(data)
        features = _features(document)
        shapes = _shapes(features)
        system = None if crs == PLANE else _system(document.get("crs"), crs, shapes)
    except FedmineError as error:
        raise FedmineError(f"{label}: {error}") from None
    ids = [feature.get("id") for feature in features]
    properties = [feature.get("properties") or {} for feature in features]
    layer = Layer(label, ids, properties, _repaired(shapes), system)
    absent = shapely.is_missing(shapes)
    if invalid := int((~shapely.is_valid(shapes) & ~absent).sum()):
        layer.warn(f"repaired {counted(invalid, 'invalid shape')}")
    if absent.any():
        layer.warn(f"{counted(int(absent.sum()), 'feature')} without a shape can have no neighbour")
    return layer


def _document(data: Any) -> Any:
    if isinstance(data, Mapping):
        return data
    if not isinstance(data, str | os.PathLike):
        raise FedmineError(f"give a GeoJSON file or dict, not a {type(data).__name__}")
    try:
        return json.loads(Path(data).expanduser().read_bytes())
    except OSError as error:
        raise FedmineError(f"cannot be read ({error.strerror}); check the path") from None
    except (ValueError, RecursionError) as error:
        raise FedmineError(f"not JSON ({error}); export it as one GeoJSON file in UTF-8") from None


def _features(document: Any) -> list[Mapping[str, Any]]:
    is_dict = isinstance(document, Mapping)
    features = document.get("features", [document]) if is_dict else None
    if not isinstance(features, list | tuple) or not all(map(_is_feature, features)):
        raise FedmineError("not GeoJSON features; export it as a FeatureCollection")
    return list(features)


def _is_feature(given: Any) -> bool:
    return (
        isinstance(given, Mapping)
        and given.get("type") == "Feature"
        and isinstance(given.get("properties") or {}, Mapping)
    )


def _shapes(features: list[Mapping[str, Any]]) -> Shapes:
    shapes: Shapes = np.full(len(features), None)
    try:
        with np.errstate(invalid="ignore"):
            for at, feature in enumerate(features):
                if (geometry := feature.get("geometry")) is not None:
                    shapes[at] = shape(geometry)
    except (ShapelyError, ValueError, TypeError, LookupError, AttributeError, OverflowError) as bad:
        raise FedmineError(
            f"feature {at + 1} has a malformed geometry ({str(bad).strip()}); mend or remove it"
        ) from None
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    for owner in owners[~(abs(points) <= 1e15).all(axis=1)]:
        raise FedmineError(
            f"feature {owner + 1} has a coordinate that is no number up to 1e15; mend or remove it"
        )
    shapes[shapely.is_empty(shapes)] = None
    has_height = shapely.has_z(shapes)
    shapes[has_height] = shapely.force_2d(shapes[has_height])
    return shapes


def _system(member: Any, option: str | None, shapes: Shapes) -> CRS:
    match member:
        case None:
            name = option
        case {"properties": {"name": name}}:
            pass
        case {"type": authority, "properties": {"code": code}}:
            name = f"{authority}:{code}"
        case _:
            name = member
    try:
        system = DEGREES if name is None else CRS(str(name)).to_2d()
    except ProjError:
        system = None
    if system is None or not (system.is_geographic or system.is_projected):
        raise FedmineError(f"the crs {name!r} is no known map system; name one such as EPSG:27700")
    if member is None and system.is_projected and any(shapes) and _are_degrees(shapes):
        raise FedmineError(
            f"the coordinates look like degrees, not {option}; give crs layer by layer, and for "
            "objects, or name it in the file"
        )
    return system


def _are_degrees(shapes: Shapes) -> bool:
    return bool((abs(shapely.get_coordinates(shapes)) <= _LIMITS).all())


def _repaired(shapes: Shapes) -> Shapes:
    shapes = shapes.copy()
    invalid = ~shapely.is_valid(shapes)
    # The default method would make a hole of the overlap of two parts.
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure")
    for at in np.flatnonzero(shapely.get_type_id(shapes) == 7):
        shapes[at] = shapely.union_all(shapes[at])  # a collection's members may overlap
    return shapes


def outlines(shapes: Shapes) -> tuple[Shapes, Places]:
    """The points, lines and rings, each with the place of its shape."""
    owners = np.arange(len(shapes))
    while (shapely.get_type_id(shapes) > 3).any():
        shapes, wholes = shapely.get_parts(shapes, return_index=True)
        owners = owners[wholes]
    kinds = shapely.get_type_id(shapes)
    is_area, is_thin = kinds == 3, np.isin(kinds, (0, 1, 2)) & ~shapely.is_empty(shapes)
    rings, areas = shapely.get_rings(shapes[is_area], return_index=True)
    return np.r_[shapes[is_thin], rings], np.r_[owners[is_thin], owners[is_area][areas]]


def dense(shapes: Shapes, step: float) -> Shapes:
    """With a point at least every `step` along each edge."""
    lengths = np.nan_to_num(shapely.length(shapes))
    if lengths.sum() / step > _MOST_POINTS:
        raise FedmineError(
            "a layer's outlines are too long to follow on the globe; check its crs, or clip it"
        )
    shapes = shapes.copy()
    shapes[lengths > step] = shapely.segmentize(shapes[lengths > step], step)
    return shapes
