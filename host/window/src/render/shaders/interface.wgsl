// What a material's shader can use, and the entry points that call its functions. Names with `rk_` are those
// of `scene.wgsl`, or are private to this file.

struct Vertex {
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    color: vec4f,
    local: vec3f,
    origin: vec3f,
}

struct Surface {
    position: vec3f,
    uv: vec2f,
    normal: vec3f,
    color: vec4f,
    roughness: f32,
    metallic: f32,
    emission: vec3f,
    lit: bool,
}

@group(3) @binding(1) var material_sampler: sampler;

fn game_time() -> f32 {
    return rk_view.time;
}

fn camera_position() -> vec3f {
    return rk_view.world_from_view[3].xyz;
}

fn view_size() -> vec2f {
    return rk_view.size;
}

fn color_at(texture: texture_2d<f32>, uv: vec2f) -> vec4f {
    return rk_straight(textureSample(texture, material_sampler, uv));
}

// A texture that is given to one of these two is on the device as its bytes are.
fn numbers_at(texture: texture_2d<f32>, uv: vec2f) -> vec4f {
    return textureSampleLevel(texture, material_sampler, uv, 0.0);
}

fn bytes_at(texture: texture_2d<f32>, pixel: vec2u) -> vec4u {
    return vec4u(textureLoad(texture, min(pixel, textureDimensions(texture) - 1), 0) * 255.0 + 0.5);
}

fn own_color_at(uv: vec2f) -> vec4f {
    return rk_straight(textureSample(rk_colors, rk_color_sampler, uv));
}

fn screen_at(uv: vec2f) -> vec4f {
    let pixel = rk_view.corner + clamp(uv * rk_view.size, vec2(0.5), rk_view.size - 0.5);
    let within = pixel / vec2f(textureDimensions(rk_colors));
    return rk_straight(textureSampleLevel(rk_colors, rk_color_sampler, within, 0.0));
}

fn rk_straight(color: vec4f) -> vec4f {
    return vec4(color.rgb / max(color.a, 1e-4), color.a);
}

// Meshes

fn rk_moved(given: rk_Vertex) -> rk_Surface {
    var it = rk_surface_of(given);
    let origin = rk_instance_at(given.instance).w;
    let moved: Vertex = vertex(Vertex(it.world, it.normal, it.uvs.xy, it.color, given.position, origin));
    it.clip = rk_view.clip_from_world * vec4(moved.position, 1.0);
    it.world = moved.position;
    it.normal = moved.normal;
    it.uvs = vec4(moved.uv, it.uvs.zw);
    it.color = moved.color;
    return it;
}

// As a constant, it lets the driver leave the test out where the shader keeps the opacity at 1.
fn rk_cutoff() -> f32 {
    return select(rk_material.cutoff, 0.5, rk_IS_SOLID);
}

fn rk_painted(it: rk_Surface, spot: rk_Spot) -> Surface {
    var base = rk_base_of(it);
    base.a = select(base.a, 1.0, rk_IS_SOLID);
    let uv = rk_uv_of(it, rk_COLOR_MAP);
    let is_lit = rk_takes_light(it);
    return surface(Surface(it.world, uv, spot.normal, base, spot.roughness, spot.metallic, spot.emission, is_lit));
}

fn rk_own_shaded(it: rk_Surface, front: bool, is_blended: bool) -> vec4f {
    let usual = rk_seen_spot(it, front);
    let own = rk_painted(it, usual);
    if !is_blended && own.color.a < rk_cutoff() {
        discard;
    }
    let spot = rk_Spot(rk_unit(own.normal), saturate(own.roughness), saturate(own.metallic), usual.openness, own.emission);
    let base = vec4(own.color.rgb, select(1.0, saturate(own.color.a), is_blended));
    return rk_shaded_spot(it, front, base, spot, own.lit);
}

@vertex
fn rk_own_mesh(given: rk_Vertex) -> rk_Surface {
    return rk_moved(given);
}

@vertex
fn rk_own_caster(given: rk_Vertex) -> rk_Surface {
    return rk_from_the_sun(rk_moved(given));
}

@fragment
fn rk_own_cutout(it: rk_Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return rk_own_shaded(it, front, false);
}

@fragment
fn rk_own_blended(it: rk_Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return rk_own_shaded(it, front, true);
}

@fragment
fn rk_own_cutout_caster(it: rk_Surface) {
    if rk_painted(it, rk_seen_spot(it, true)).color.a < rk_cutoff() {
        discard;
    }
}

// Sprites

@vertex
fn rk_own_flat_in_world(@builtin(vertex_index) index: u32, @location(0) instance: u32) -> rk_Flat {
    var it = rk_corner_in_world(index, instance);
    let local = vec3(rk_corner_of(index), 0.0);
    let origin = rk_instance_at(instance).w;
    let moved: Vertex = vertex(Vertex(it.place, vec3(0.0, 0.0, 1.0), it.uv, rk_straight(it.color), local, origin));
    it.clip = rk_view.clip_from_world * vec4(moved.position, 1.0);
    it.place = moved.position;
    it.depth = rk_depth_of(moved.position);
    it.uv = moved.uv;
    it.color = rk_premultiplied(moved.color);
    return it;
}

@fragment
fn rk_own_picture(it: rk_Flat) -> @location(0) vec4f {
    let color = rk_straight(rk_texel_of(it) * it.color);
    let own: Surface = surface(Surface(it.place, it.uv, vec3(0.0, 0.0, 1.0), color, 1.0, 0.0, vec3(0.0), false));
    let light = saturate(own.color + vec4(own.emission, 0.0));
    return rk_finished(rk_premultiplied(light), it.depth, it.finish);
}

// Effects

@fragment
fn rk_own_effect(it: rk_Plain) -> @location(0) vec4f {
    let color: vec4f = effect((it.clip.xy - rk_view.corner) / rk_view.size);
    return rk_premultiplied(saturate(color));
}
