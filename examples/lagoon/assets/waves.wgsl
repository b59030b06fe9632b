// The height of a few waves that cross each other, and its slopes along X and Z.
fn waves(at: vec2f, time: f32) -> vec3f {
    var sum = vec3(0.0);
    for (var wave = 1.0; wave <= 4.0; wave += 1.0) {
        let along = vec2(cos(wave * 2.3), sin(wave * 2.3)) * (0.5 + 0.55 * wave);
        let phase = dot(at, along) + time * sqrt(wave);
        sum += vec3(sin(phase), cos(phase) * along) / wave;
    }
    return sum;
}
