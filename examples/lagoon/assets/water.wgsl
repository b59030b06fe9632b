// The sea: waves that lift it, colours by its depth, and foam along the shore.

#include "waves.wgsl"

const TRANSPARENT = true;

struct Water {
    shallow: vec3f,
    deep: vec3f,
    swell: f32,
    extent: f32,
}

var<uniform> water: Water;
var depths: texture_2d<f32>;

fn vertex(in: Vertex) -> Vertex {
    var out = in;
    out.position.y += waves(in.position.xz, game_time()).x * water.swell;
    return out;
}

fn surface(in: Surface) -> Surface {
    let on_map = clamp(in.position.xz / water.extent * 0.5 + 0.5, vec2(0.01), vec2(0.99));
    let depth = numbers_at(depths, on_map).r;
    let wave = waves(in.position.xz, game_time());
    let ripple = waves(in.position.zx * 3.1 + wave.x, game_time() * 1.5);
    let slope = (wave.yz * 2.5 + ripple.zy) * water.swell;
    let surf = sin(depth * 45.0 + game_time() * 2.0 + wave.x * 1.5);
    let foam = max(smoothstep(0.6, 0.9, surf) * (1.0 - smoothstep(0.05, 0.3, depth)), 1.0 - smoothstep(0.02, 0.05, depth));

    var out = in;
    out.normal = vec3(-slope.x, 1.0, -slope.y);
    out.color = mix(vec4(water.shallow, 0.7), vec4(water.deep, 1.0), smoothstep(-0.2, 0.8, depth));
    out.color = mix(out.color, vec4(1.0), foam * 0.85 + smoothstep(0.6, 2.0, ripple.x) * 0.04);
    out.roughness = 0.25;
    return out;
}
