// All of the renderer's drawing. Colours are in linear light, and leave multiplied by their opacity.
//
// A material's shader is joined to this file, with `rk_` before each name that is declared here.

// As in `views.rs`.
struct Light {
    position: vec3f,
    range: f32,
    direction: vec3f,
    slope: f32,
    color: vec3f,
    offset: f32,
}

struct View {
    clip_from_world: mat4x4f,
    world_from_view: mat4x4f,
    shadow_from_world: mat4x4f,
    background: vec4f,
    ambient: vec3f,
    light_count: u32,
    size: vec2f,
    scale: f32,
    orthographic: u32,
    fog_start: f32,
    fog_slope: f32,
    shadow_range: f32,
    shadow_texel: f32,
    lights: array<Light, 32>,
    corner: vec2f,
    time: f32,
    grid: f32,
}

// As in `instance.rs`.
struct Stored {
    a: vec4f,
    b: vec4f,
    c: vec4f,
    words: vec4u,
}

struct Instance {
    x: vec3f,
    y: vec3f,
    z: vec3f,
    w: vec3f,
    color: u32,
    finish: u32,
    first: u32,
    second: u32,
}

const UNLIT = 1u << 24;
const ADDITIVE = 1u << 25;
const BILLBOARD = 1u << 26;
const GLYPH = 1u << 27;
const TRANSFORM = 1u << 28;

// As in `materials.rs`.
struct Map {
    axes: vec4f,
    offset: vec2f,
    uv_set: u32,
}

struct Material {
    color: vec4f,
    emission: vec3f,
    cutoff: f32,
    roughness: f32,
    metallic: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    maps: array<Map, 5>,
    flags: u32,
}

const COLOR_MAP = 0u;
const FINISH_MAP = 1u;
const NORMAL_MAP = 2u;
const OCCLUSION_MAP = 3u;
const EMISSION_MAP = 4u;
const HAS_FINISH = 1u << 5;
const UNLIT_MATERIAL = 1u << 6;

// The roughness and metal of `MeshRenderer::new`, as bytes.
const DEFAULT_FINISH = vec2(153u, 0u);

override HAS_COLOR_MAP = true;
override HAS_LIGHTING_MAPS = false;
override IS_POSED = false;
override IS_SOLID = false;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage> instances: array<Stored>;
@group(0) @binding(2) var<storage> poses: array<vec4f>;
@group(1) @binding(0) var colors: texture_2d<f32>;
@group(1) @binding(1) var color_sampler: sampler;
@group(1) @binding(2) var finishes: texture_2d<f32>;
@group(1) @binding(3) var finish_sampler: sampler;
@group(1) @binding(4) var normals: texture_2d<f32>;
@group(1) @binding(5) var normal_sampler: sampler;
@group(1) @binding(6) var occlusions: texture_2d<f32>;
@group(1) @binding(7) var occlusion_sampler: sampler;
@group(1) @binding(8) var emissions: texture_2d<f32>;
@group(1) @binding(9) var emission_sampler: sampler;
@group(1) @binding(10) var<uniform> material: Material;
@group(1) @binding(11) var<storage> rig: array<vec4f>;
@group(2) @binding(0) var shadows: texture_depth_2d;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;

fn turned(rotation: vec4f, point: vec3f) -> vec3f {
    return point + 2.0 * cross(rotation.xyz, cross(rotation.xyz, point) + rotation.w * point);
}

fn instance_at(number: u32) -> Instance {
    let it = instances[number];
    var place = mat4x3(it.a.xyz, vec3(it.a.w, it.b.xy), vec3(it.b.zw, it.c.x), it.c.yzw);
    if (it.words.y & TRANSFORM) != 0 {
        let x = turned(it.a, vec3(it.b.w, 0.0, 0.0));
        let y = turned(it.a, vec3(0.0, it.c.x, 0.0));
        let z = turned(it.a, vec3(0.0, 0.0, it.c.y));
        place = mat4x3(x, y, z, it.b.xyz);
    }
    return Instance(place[0], place[1], place[2], place[3], it.words.x, it.words.y, it.words.z, it.words.w);
}

fn color_of(instance: Instance) -> vec4f {
    let srgb = unpack4x8unorm(instance.color);
    let curve = pow((srgb.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(select(curve, srgb.rgb / 12.92, srgb.rgb <= vec3(0.04045)), srgb.a);
}

fn premultiplied(color: vec4f) -> vec4f {
    return vec4(color.rgb * color.a, color.a);
}

fn depth_of(world: vec3f) -> f32 {
    return dot(view.world_from_view[3].xyz - world, view.world_from_view[2].xyz);
}

// Fades a colour into the background, and lets all that is behind an additive one show.
fn finished(color: vec4f, depth: f32, finish: u32) -> vec4f {
    let alpha = select(color.a, 0.0, (finish & ADDITIVE) != 0);
    let fog = saturate((depth - view.fog_start) * view.fog_slope);
    return vec4(mix(color.rgb, view.background.rgb * alpha, fog), alpha);
}

// A corner of a square that is drawn as six vertices.
fn corner_of(vertex: u32) -> vec2f {
    return vec2f((vec2(0x2cu, 0x32u) >> vec2(vertex)) & vec2(1u));
}

// Meshes

struct Vertex {
    @builtin(vertex_index) index: u32,
    @location(0) instance: u32,
    @location(1) position: vec3f,
    @location(2) normal: vec3f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
    @location(5) tangent: vec4f,
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
    @location(4) tangent: vec4f,
    @location(5) @interpolate(flat) tiling: vec2f,
    @location(6) @interpolate(flat) finish: u32,
}

// A point of a surface, as the lights meet it.
struct Spot {
    normal: vec3f,
    roughness: f32,
    metallic: f32,
    // The share of ambient light that arrives.
    openness: f32,
    emission: vec3f,
}

// What has no length stays so.
fn unit(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(max(dot(direction, direction), 1e-37));
}

fn rows_at(at: u32) -> mat3x4f {
    return mat3x4(poses[at], poses[at + 1], poses[at + 2]);
}

// Moves a vertex by its morph targets, and gives the matrix that its joints make. `poses.rs` has the layout.
fn posed(vertex: ptr<function, Vertex>, pose: u32) -> mat4x3f {
    let counts = vec4u(poses[pose]);
    let sets = counts.x;
    let own = (*vertex).index * counts.y;
    for (var at = 0u; at < counts.z; at++) {
        let weighted = poses[pose + 4 + at];
        let change = own + 2 * (sets + u32(weighted.x));
        (*vertex).position += rig[change].xyz * weighted.y;
        (*vertex).normal += rig[change + 1].xyz * weighted.y;
    }
    let joints = pose + 4 + counts.z;
    var rows = rows_at(pose + 1) * f32(sets == 0);
    for (var at = 0u; at < sets; at++) {
        let places = joints + 3 * vec4u(rig[own + 2 * at]);
        let weights = rig[own + 2 * at + 1];
        rows += rows_at(places.x) * weights.x + rows_at(places.y) * weights.y;
        rows += rows_at(places.z) * weights.z + rows_at(places.w) * weights.w;
    }
    return transpose(rows);
}

fn surface_of(given: Vertex) -> Surface {
    var vertex = given;
    var it = instance_at(vertex.instance);
    if IS_POSED {
        let place = posed(&vertex, u32(it.x.x));
        it = Instance(place[0], place[1], place[2], place[3], it.color, it.finish, it.first, it.second);
    }
    let world = mat3x3(it.x, it.y, it.z) * vertex.position + it.w;
    // The cofactors turn normals rightly under any scale.
    let turn = mat3x3(cross(it.y, it.z), cross(it.z, it.x), cross(it.x, it.y));
    let handedness = select(1.0, -1.0, dot(it.x, turn[0]) < 0.0);
    let normal = unit(turn * vertex.normal) * handedness;
    let tangent = vec4(unit(mat3x3(it.x, it.y, it.z) * vertex.tangent.xyz), vertex.tangent.w * handedness);
    let tiling = bitcast<vec2f>(vec2(it.first, it.second));
    let clip = view.clip_from_world * vec4(world, 1.0);
    return Surface(clip, world, normal, vertex.uvs, color_of(it) * vertex.color, tangent, tiling, it.finish);
}

@vertex
fn mesh(vertex: Vertex) -> Surface {
    return surface_of(vertex);
}

fn from_the_sun(seen: Surface) -> Surface {
    var surface = seen;
    surface.clip = view.shadow_from_world * vec4(surface.world, 1.0);
    // What is nearer to the light than the map reaches still casts its shadow.
    surface.clip.z = max(surface.clip.z, 0.0);
    return surface;
}

@vertex
fn caster(vertex: Vertex) -> Surface {
    return from_the_sun(surface_of(vertex));
}

// The share of the first light that arrives.
fn sunlight(world: vec3f, normal: vec3f) -> f32 {
    let clip = view.shadow_from_world * vec4(world + normal * view.shadow_texel * 1.5, 1.0);
    let uv = clip.xy * vec2(0.5, -0.5) + 0.5;
    let step = 0.5 / f32(textureDimensions(shadows).x);
    let arrives = textureSampleCompareLevel(shadows, shadow_sampler, uv + vec2(step, step), clip.z)
        + textureSampleCompareLevel(shadows, shadow_sampler, uv + vec2(-step, step), clip.z)
        + textureSampleCompareLevel(shadows, shadow_sampler, uv + vec2(step, -step), clip.z)
        + textureSampleCompareLevel(shadows, shadow_sampler, uv - vec2(step, step), clip.z);
    return mix(arrives / 4.0, 1.0, saturate(abs(depth_of(world)) / view.shadow_range * 10.0 - 9.0));
}

// Lambert's diffuse light, and a GGX highlight.
fn lit(world: vec3f, base: vec3f, spot: Spot, shade: f32) -> vec3f {
    let normal = spot.normal;
    let metallic = spot.metallic;
    let from_eye = normalize(view.world_from_view[3].xyz - world);
    let eye = select(from_eye, view.world_from_view[2].xyz, view.orthographic != 0);
    let diffuse = base * (1.0 - metallic);
    let mirror = mix(vec3(0.04), base, metallic);
    let spread = max(spot.roughness * spot.roughness, 0.01);

    let sky = mix(normal.y, reflect(-eye, normal).y, metallic);
    var sum = view.ambient * base * (0.7 + 0.3 * sky) * spot.openness;
    for (var at = 0u; at < view.light_count; at++) {
        let light = view.lights[at];
        var towards = -light.direction;
        var share = select(1.0, shade, at == 0);
        if light.range > 0.0 {
            let offset = light.position - world;
            let squared = max(dot(offset, offset), 1e-4);
            let reach = squared / (light.range * light.range);
            towards = offset * inverseSqrt(squared);
            let window = saturate(1.0 - reach * reach);
            let cone = saturate(dot(-towards, light.direction) * light.slope + light.offset);
            share = window * window * cone * cone / squared;
        }
        let halfway = normalize(towards + eye);
        let facing = saturate(dot(normal, halfway));
        let peak = spread / (facing * facing * (spread * spread - 1.0) + 1.0);
        let masking = max(dot(towards, halfway) * dot(towards, halfway), 0.1) * (4.0 * spread + 2.0);
        let reflected = diffuse + mirror * peak * peak / masking;
        sum += reflected * light.color * share * saturate(dot(normal, towards));
    }
    return sum;
}

fn has_map(kind: u32) -> bool {
    return (material.flags & (1u << kind)) != 0;
}

fn uv_of(surface: Surface, kind: u32) -> vec2f {
    let map = material.maps[kind];
    let uv = select(surface.uvs.xy, surface.uvs.zw, map.uv_set == 1);
    return (map.axes.xy * uv.x + map.axes.zw * uv.y + map.offset) * surface.tiling;
}

// The surface's own colour, not multiplied by its opacity.
fn base_of(surface: Surface) -> vec4f {
    var texel = vec4(1.0);
    if HAS_COLOR_MAP {
        texel = textureSample(colors, color_sampler, uv_of(surface, COLOR_MAP));
    }
    return vec4(texel.rgb / max(texel.a, 1e-4), texel.a) * saturate(surface.color * material.color);
}

// Tilts a normal as the normal map says. Without a tangent, the map's directions follow from how
// its coordinates change between pixels.
fn tilted(surface: Surface, normal: vec3f) -> vec3f {
    let uv = uv_of(surface, NORMAL_MAP);
    let tilt = textureSample(normals, normal_sampler, uv).xyz * 2.0 - 1.0;
    let world_x = dpdx(surface.world);
    let world_y = dpdy(surface.world);
    let uv_x = dpdx(uv);
    let uv_y = dpdy(uv);
    let winding = sign(uv_x.x * uv_y.y - uv_x.y * uv_y.x);
    let across = (world_x * uv_y.y - world_y * uv_x.y) * winding;
    // The map's Y is up, and that of its coordinates down.
    let up = (world_x * uv_y.x - world_y * uv_x.x) * winding;
    let worked_out = vec4(across, sign(dot(cross(normal, across), up)));
    let tangent = select(worked_out, surface.tangent, abs(surface.tangent.w) > 0.0);
    let x = unit(tangent.xyz - normal * dot(normal, tangent.xyz));
    let y = cross(normal, x) * sign(tangent.w);
    return unit((x * tilt.x + y * tilt.y) * material.normal_scale + normal * tilt.z);
}

fn spot_of(surface: Surface, normal: vec3f) -> Spot {
    var spot = Spot(normal, 0.0, 0.0, 1.0, material.emission);
    var own = vec2(material.roughness, material.metallic);
    if HAS_LIGHTING_MAPS {
        // A map that the material lacks is white.
        own *= textureSample(finishes, finish_sampler, uv_of(surface, FINISH_MAP)).gb;
        let open = textureSample(occlusions, occlusion_sampler, uv_of(surface, OCCLUSION_MAP)).r;
        spot.openness = mix(1.0, open, material.occlusion_strength);
        spot.emission *= textureSample(emissions, emission_sampler, uv_of(surface, EMISSION_MAP)).rgb;
        if has_map(NORMAL_MAP) {
            spot.normal = tilted(surface, normal);
        }
    }
    // The material's roughness and metal count where the instance has left its own at the default.
    var finish = unpack4x8unorm(surface.finish).xy;
    if (material.flags & HAS_FINISH) != 0 {
        let bytes = vec2(surface.finish, surface.finish >> 8) & vec2(0xffu);
        finish = select(finish, saturate(own), bytes == DEFAULT_FINISH);
    }
    spot.roughness = finish.x;
    spot.metallic = finish.y;
    return spot;
}

fn is_unlit(surface: Surface) -> bool {
    return (surface.finish & UNLIT) != 0 || (material.flags & UNLIT_MATERIAL) != 0;
}

// Points and lines may have no normals, and are then not lit.
fn takes_light(surface: Surface) -> bool {
    return !is_unlit(surface) && any(unit(surface.normal) != vec3(0.0));
}

// The spot on the side that is seen.
fn seen_spot(surface: Surface, front: bool) -> Spot {
    var spot = spot_of(surface, unit(surface.normal));
    spot.normal *= select(-1.0, 1.0, front);
    spot.emission *= f32(!is_unlit(surface));
    return spot;
}

fn shaded(surface: Surface, front: bool, base: vec4f) -> vec4f {
    return shaded_spot(surface, front, base, seen_spot(surface, front), takes_light(surface));
}

fn shaded_spot(surface: Surface, front: bool, base: vec4f, spot: Spot, is_lit: bool) -> vec4f {
    let finish = unpack4x8unorm(surface.finish);
    var light = base.rgb;
    if is_lit {
        var shade = 1.0;
        if view.shadow_range > 0.0 {
            shade = sunlight(surface.world, unit(surface.normal) * select(-1.0, 1.0, front));
        }
        light = lit(surface.world, base.rgb, spot, shade);
    }
    light += spot.emission + base.rgb * finish.z * finish.z * 16.0;
    // What is brighter than the screen goes towards white, as on film.
    light += max(max(light.r, max(light.g, light.b)) - 1.0, 0.0) * 0.08;
    let color = premultiplied(vec4(saturate(light), base.a));
    return finished(color, depth_of(surface.world), surface.finish);
}

@fragment
fn solid(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shaded(surface, front, vec4(base_of(surface).rgb, 1.0));
}

@fragment
fn cutout(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = base_of(surface);
    // The maps are read first, since that needs the neighbouring pixels.
    let color = shaded(surface, front, vec4(base.rgb, 1.0));
    if base.a < material.cutoff {
        discard;
    }
    return color;
}

@fragment
fn blended(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shaded(surface, front, base_of(surface));
}

@fragment
fn cutout_caster(surface: Surface) {
    if base_of(surface).a < material.cutoff {
        discard;
    }
}

// Sprites and glyphs

struct Flat {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) depth: f32,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) region: vec4f,
    @location(4) @interpolate(flat) finish: u32,
    // In the world, or in logical pixels on the screen.
    @location(5) place: vec3f,
}

fn flat_of(it: Instance, corner: vec2f, place: vec3f, clip: vec4f, depth: f32) -> Flat {
    let steps = vec4(it.first & 0xffff, it.first >> 16, it.second & 0xffff, it.second >> 16);
    let ends = vec4f(steps) / 32768.0;
    let region = vec4(min(ends.xy, ends.zw), max(ends.xy, ends.zw));
    let uv = mix(ends.xy, ends.zw, corner);
    return Flat(clip, uv, depth, premultiplied(color_of(it)), region, it.finish, place);
}

fn corner_in_world(vertex: u32, instance: u32) -> Flat {
    let it = instance_at(instance);
    let corner = corner_of(vertex);
    var offset = it.x * corner.x + it.y * corner.y + it.z;
    if (it.finish & BILLBOARD) != 0 {
        offset = (view.world_from_view * vec4(offset, 0.0)).xyz;
    }
    var world = it.w + offset;
    if view.grid > 0.0 {
        let first = (it.w + it.z).xy;
        world += vec3(floor(first / view.grid + 0.5) * view.grid - first, 0.0);
    }
    return flat_of(it, corner, world, view.clip_from_world * vec4(world, 1.0), depth_of(world));
}

@vertex
fn flat_in_world(@builtin(vertex_index) vertex: u32, @location(0) instance: u32) -> Flat {
    return corner_in_world(vertex, instance);
}

@vertex
fn flat_on_screen(@builtin(vertex_index) vertex: u32, @location(0) instance: u32) -> Flat {
    let it = instance_at(instance);
    let corner = corner_of(vertex);
    let logical = (it.x * corner.x + it.y * corner.y + it.z + it.w).xy;
    let pixel = floor(vec2(it.x.z, it.y.z) * view.size) + logical * view.scale;
    let clip = vec4((pixel / view.size - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
    return flat_of(it, corner, vec3(pixel / view.scale, 0.0), clip, 0.0);
}

fn texel_of(in: Flat) -> vec4f {
    // Keeping half a texel within the region keeps its neighbours on a sheet out.
    let inset = min(0.5 / vec2f(textureDimensions(colors)), (in.region.zw - in.region.xy) / 2.0);
    return textureSample(colors, color_sampler, clamp(in.uv, in.region.xy + inset, in.region.zw - inset));
}

@fragment
fn picture(in: Flat) -> @location(0) vec4f {
    let size = vec2f(textureDimensions(colors));
    var texel = texel_of(in);
    let texels_a_pixel = length(vec4(dpdx(in.uv) * size, dpdy(in.uv) * size)) * 0.707;
    if (in.finish & GLYPH) != 0 {
        // A glyph's values run from 0 to 1 over its margin on both sides of the edge.
        const MARGIN = 9.0;
        let inside = (texel.r * 2.0 - 1.0 + unpack4x8unorm(in.finish).x) * MARGIN;
        texel = vec4(saturate(inside / texels_a_pixel + 0.5) * saturate(texel.r * 20.0));
    }
    return finished(texel * in.color, in.depth, in.finish);
}

// Lines and backgrounds

struct Plain {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

// Moves an end that is nearer than the camera sees along its line.
fn within_sight(end: vec4f, other: vec4f) -> vec4f {
    let beyond = vec2(end.w - end.z, other.w - other.z);
    return select(end, mix(end, other, beyond.x / (beyond.x - beyond.y)), beyond.x < 0.0 && beyond.y > 0.0);
}

@vertex
fn line(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Plain {
    const WIDTH = 1.5;
    let it = instance_at(instance);
    let corner = corner_of(vertex);
    let one = view.clip_from_world * vec4(it.x, 1.0);
    let other = view.clip_from_world * vec4(it.y, 1.0);
    let start = within_sight(one, other);
    let end = within_sight(other, one);
    let along = normalize((end.xy / end.w - start.xy / start.w) * view.size);
    let aside = vec2(-along.y, along.x) * (corner.y * 2.0 - 1.0) * WIDTH * view.scale / view.size;
    let clip = select(start, end, corner.x > 0.5);
    // A little nearer, so that a line shows on the surface that it outlines.
    let depth = clip.z * select(1.005, 1.000005, view.orthographic != 0);
    let nearer = select(clip.z, min(depth, clip.w), clip.z <= clip.w);
    return Plain(vec4(clip.xy + aside * clip.w, nearer, clip.w), premultiplied(color_of(it)));
}

@vertex
fn background(@builtin(vertex_index) vertex: u32) -> Plain {
    return Plain(vec4(corner_of(vertex) * 2.0 - 1.0, 0.0, 1.0), premultiplied(saturate(view.background)));
}

@fragment
fn plain(in: Plain) -> @location(0) vec4f {
    return in.color;
}

// A camera's large pixels, as high as the view and around its middle. Only a pixel that an edge runs through is mixed.
@fragment
fn enlarged(in: Plain) -> @location(0) vec4f {
    let size = vec2f(textureDimensions(colors));
    let zoom = view.size.y / size.y;
    let at = (in.clip.xy - view.corner - view.size / 2.0) / zoom + size / 2.0;
    let edge = floor(at + 0.5);
    let sharp = edge + clamp((at - edge) * zoom, vec2(-0.5), vec2(0.5));
    return textureSampleLevel(colors, color_sampler, sharp / size, 0.0);
}
