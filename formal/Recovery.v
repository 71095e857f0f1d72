(* Theorem 1 of SPEC.md: a dual solution that is nearly right, with three margins, proves that X is the only optimum. *)
From Soscert Require Export Repair.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

(* The form is at least [margin] times the square of the norm, on the vectors orthogonal to some [F k]. So it has no more
   eigenvalues below the margin than [K] has elements. *)
Definition exceeds_but_for (R : rcfType) (I K : finType) (f : (I -> R) -> R) (margin : R) :=
  exists F : K -> I -> R, forall x, (forall k, dot (F k) x = 0) -> margin * norm2 x <= f x.
Arguments exceeds_but_for {R I} K.

Section Recovery.
Variables (R : rcfType) (A B C I : finType).
Variables (weight : I -> R) (u : I -> A -> R) (v : I -> B -> R) (w : I -> C -> R) (observed : pred (A * (B * C))).
Hypothesis unit : forall i, [/\ norm2 (u i) = 1, norm2 (v i) = 1 & norm2 (w i) = 1].
Let q i := outer (v i) (w i).
Implicit Types (T : tensor R A B C) (Z : B * C -> B * C -> R).

(* A column of the Jacobian is a term, and a slice of one of the three roles. *)
Definition column := [finType of I * (A + (B + C))].
Definition jacobian (e : A * (B * C)) (k : column) : R := (observed e)%:R *
  match k.2 with
  | inl a => (a == e.1)%:R * v k.1 e.2.1 * w k.1 e.2.2
  | inr (inl b) => u k.1 e.1 * (b == e.2.1)%:R * w k.1 e.2.2
  | inr (inr c) => u k.1 e.1 * v k.1 e.2.1 * (c == e.2.2)%:R
  end.
Definition factors (k : column) := match k.2 with inl a => u k.1 a | inr (inl b) => v k.1 b | inr (inr c) => w k.1 c end.
Definition flat T (e : A * (B * C)) := T e.1 e.2.
Definition tangent_error T k := combine (flat T) jacobian k - factors k.
Definition kernel_error T Z i p := q i p + dot (Z p) (q i) - combine (u i) T p.

(* The rules of SPEC.md section 5.4, with its names. The numbers nu, rho, epsilon, tau, c and root_r need only be upper bounds. *)
Variables (T0 : tensor R A B C) (Z0 : B * C -> B * C -> R) (s2 sigma gamma nu rho epsilon tau c root_r : R).
Record rules : Prop := {
  support : forall a p, ~~ observed (a, p) -> T0 a p = 0;
  is_null : null Z0;
  ranges : [/\ 0 < s2 <= 1, 0 < sigma, 0 <= nu < 1, 0 <= tau & 0 <= c];
  E2 : forall g, s2 * norm2 g <= norm2 (combine g v);
  E3 : exceeds_but_for [finType of I * bool] (fun h => norm2 (fun e => dot (jacobian e) h)) (sigma ^+ 2);
  E4 : exceeds_but_for I (form (slack T0 Z0)) gamma;
  nu_bound : forall i j, i != j -> `|dot (w i) (w j)| <= nu;
  rho_bound : norm (tangent_error T0) <= rho * sigma;
  epsilon_bound : norm (fun e => kernel_error T0 Z0 e.1 e.2) <= epsilon;
  tau_bound : forall x, norm (combine x T0) <= tau * norm x;
  root_bound : Num.sqrt #|I|%:R <= root_r;
  c_bound : 4%:R * #|I|%:R <= (1 - nu) * s2 ^+ 2 * c ^+ 2;
  E5 : rho * (2%:R * tau + rho) + c * (epsilon + rho * root_r) < gamma }.
Hypothesis H : rules.

Let part_x (h : column -> R) i a := h (i, inl a).
Let part_y (h : column -> R) i b := h (i, inr (inl b)).
Let part_z (h : column -> R) i c := h (i, inr (inr c)).

Lemma dot_column (g h : column -> R) :
  dot g h = \sum_i (dot (part_x g i) (part_x h i) + (dot (part_y g i) (part_y h i) + dot (part_z g i) (part_z h i))).
Proof. by rewrite [LHS]sum_pair; apply: eq_bigr => i _; rewrite !big_sumType. Qed.

Lemma jacobian_times h a b c' : dot (jacobian (a, (b, c'))) h = (observed (a, (b, c')))%:R *
  \sum_i (part_x h i a * v i b * w i c' + (u i a * part_y h i b * w i c' + u i a * v i b * part_z h i c')).
Proof.
rewrite dotZl dot_column; congr (_ * _); apply: eq_bigr => i _.
rewrite -(sum_delta (part_x h i) a) -(sum_delta (part_y h i) b) -(sum_delta (part_z h i) c').
rewrite !(mulr_suml, mulr_sumr); congr (_ + (_ + _)); apply: eq_bigr => j _;
  by rewrite /part_x /part_y /part_z /= [j == _]eq_sym; ring.
Qed.

(* The directions that move a scalar from the x of a term to its y or its z. *)
Let rescaling (l : I * bool) (k : column) : R := (k.1 == l.1)%:R *
  match k.2 with inl a => - u k.1 a | inr (inl b) => l.2%:R * v k.1 b | inr (inr c) => (~~ l.2)%:R * w k.1 c end.

Lemma rescaled g k : combine g rescaling k =
  match k.2 with inl _ => - g (k.1, true) - g (k.1, false) | inr (inl _) => g (k.1, true) | _ => g (k.1, false) end * factors k.
Proof.
rewrite /combine sum_pair -(sum_delta (fun i => match k.2 with inl _ => - g (i, true) - g (i, false) | inr (inl _) => g (i, true) | _ => g (i, false) end * factors k) k.1).
by apply: eq_bigr => i _; rewrite big_bool /rescaling /factors /=; case: k.2 => [a | [b | c']]; ring.
Qed.

Lemma rescaling_unseen g e : dot (jacobian e) (combine g rescaling) = 0.
Proof.
case: e => a [b c']; rewrite jacobian_times big1 ?mulr0 // => i _.
by rewrite /part_x /part_y /part_z !rescaled /factors /=; ring.
Qed.

Lemma rescaling_normal g : dot factors (combine g rescaling) = 0.
Proof.
rewrite dot_column big1 // => i _; rewrite !(eq_dotr _ (fun _ => rescaled g (i, _))) /= !dotZr.
by case: (unit i) => U V W; rewrite [dot _ _]U [dot _ _]V [dot _ _]W; ring.
Qed.

Lemma rescaling_seen g : (forall i b, part_y (combine g rescaling) i b = 0) ->
  (forall i c, part_z (combine g rescaling) i c = 0) -> forall l, g l = 0.
Proof.
move=> Y Z [i []]; have [_ V W] := unit i; first by apply: (unit_nonzero V) => b; rewrite -(Y i b) /part_y rescaled.
by apply: (unit_nonzero W) => c'; rewrite -(Z i c') /part_z rescaled.
Qed.

(* Rule E3: up to a rescaling, a direction is no longer than its image allows. *)
Lemma well_conditioned h : exists g, sigma * norm (fun k => h k - combine g rescaling k) <= norm (fun e => dot (jacobian e) h).
Proof.
have [[F large] [_ sigma0 _ _ _]] := (E3 H, ranges H); have [||g /large G] := @complement _ _ _ rescaling F _ _ h.
- by move=> g zero; apply: rescaling_seen => *; apply: zero.
- by move=> g /large; rewrite (dot0l _ (rescaling_unseen g)) pmulr_rle0 ?exprn_gt0.
exists g; apply: le_of_squares (norm_ge0 _) _; rewrite exprMn !sqr_norm; apply: le_trans G _.
by apply: ler_sum => e _; rewrite dotDr dotNr rescaling_unseen subr0.
Qed.

Lemma terms_independent g : (forall a p, observed (a, p) -> tensor_of g u v w a p = 0) -> forall i, g i = 0.
Proof.
move=> zero i; pose h (k : column) := if k.2 is inl a then g k.1 * u k.1 a else 0.
have [[_ sigma0 _ _ _] [g']] := (ranges H, well_conditioned h).
rewrite [X in _ <= X]/norm dot0l => [|[a [b c']]]; last first.
  rewrite jacobian_times; case: (observed _) (zero a (b, c')) => [/(_ isT) E | _]; rewrite ?mul0r // mul1r -[RHS]E.
  by apply: eq_bigr => j _; rewrite /part_x /part_y /part_z /h /outer /=; ring.
rewrite sqrtr0 pmulr_rle0 // => small; have same k : combine g' rescaling k = h k.
  by apply/esym/subr0_eq; move: k; apply/norm_vanishes/eqP; rewrite eq_le small norm_ge0.
have none : forall l, g' l = 0 by apply: rescaling_seen => *; apply: same.
have [U _ _] := unit i; apply: (unit_nonzero U) => a.
by rewrite -[LHS](same (i, inl a)) /combine big1 // => l _; rewrite none mul0r.
Qed.

Lemma rho_ge0 : 0 <= rho.
Proof. by have [_ sigma0 _ _ _] := ranges H; rewrite -(pmulr_lge0 _ sigma0) (le_trans (norm_ge0 _) (rho_bound H)). Qed.

(* A small change, on the observed entries, makes the tangent conditions exact. *)
Lemma correction : exists change : tensor R A B C,
  [/\ forall a p, ~~ observed (a, p) -> change a p = 0, frobenius2 change <= rho ^+ 2
    & forall k, tangent_error (fun a p => T0 a p + change a p) k = 0].
Proof.
have [|t solves short] := @short_solution _ _ _ jacobian (fun k => - tangent_error T0 k) rho rho_ge0.
  move=> h; have [g G] := well_conditioned h; apply: le_trans (ler_wpmul2l rho_ge0 G); set h' := fun k => h k - _.
  have -> : dot (fun k => - tangent_error T0 k) h = dot (fun k => - tangent_error T0 k) h'.
    rewrite dotDr dotNr [X in _ - X]dotNl [X in _ - - X]dotDl [X in _ - - (_ + X)]dotNl rescaling_normal dot_combinel big1 => [|e _]; first by ring.
    by rewrite rescaling_unseen mulr0.
  by apply: le_trans (dot_le _ _) _; rewrite normN mulrA ler_wpmul2r ?norm_ge0 ?(rho_bound H).
exists (fun a p => (observed (a, p))%:R * t (a, p)); split=> [a p /negPf -> | | k]; first by rewrite mul0r.
  apply: (@le_trans _ _ (norm t ^+ 2)); last by rewrite ler_sqr ?nnegrE ?norm_ge0 ?rho_ge0.
  rewrite sqr_norm [norm2 t]sum_pair; do 2![apply: ler_sum => ? _].
  by case: (observed _); rewrite ?mul1r ?mul0r ?sqr_ge0.
rewrite -[RHS](subrr (tangent_error T0 k)) -solves /tangent_error addrAC -big_split; congr (_ - _).
by apply: eq_bigr => -[a p] _; rewrite /flat /jacobian /=; case: (observed _); rewrite /=; ring.
Qed.

(* The tangent conditions, tested against any vectors. *)
Lemma tangent_conditions T : (forall a p, ~~ observed (a, p) -> T a p = 0) -> (forall k, tangent_error T k = 0) ->
  forall i x y z, dot (flat T) (outer x (q i)) + (dot (flat T) (outer (u i) (outer y (w i))) + dot (flat T) (outer (u i) (outer (v i) z)))
    = dot (u i) x + (dot (v i) y + dot (w i) z).
Proof.
move=> support exact i x y z.
pose h (k : column) := (i == k.1)%:R * match k.2 with inl a => x a | inr (inl b) => y b | inr (inr c) => z c end.
transitivity (dot factors h); last first.
  by rewrite dot_column; under eq_bigr do rewrite /part_x /part_y /part_z /h /= !dotZr -!mulrDr; rewrite sum_delta.
rewrite -(eq_dotl h (fun k => subr0_eq (exact k))) dot_combinel -!dotDr; apply: eq_bigr => -[a [b c']] _.
rewrite jacobian_times /flat /=; have [_ | /support ->] := boolP (observed _); rewrite ?mul0r // mul1r; congr (_ * _).
rewrite /q /outer /= -(sum_delta (fun j => x a * (v j b * w j c') + (u j a * (y b * w j c') + u j a * (v j b * z c'))) i).
by apply: eq_bigr => j _; rewrite /part_x /part_y /part_z /h /=; ring.
Qed.

Lemma null_gradient Z y z y' z' : null Z ->
  dot (outer y z) (fun p => dot (Z p) (outer y' z')) = - dot (outer y z') (fun p => dot (Z p) (outer y' z)).
Proof.
move=> [_ opposite]; rewrite /dot; under eq_bigr do rewrite mulr_sumr; under [in RHS]eq_bigr do rewrite mulr_sumr.
rewrite !pair_bigA -sumrN (reindex_inj (@inv_inj _ (fun e : B * C * (B * C) => (e.1.1, e.2.2, (e.2.1, e.1.2))) _)).
  by apply: eq_bigr => -[p p'] _; rewrite /= [Z _ _]opposite /outer /=; ring.
by move=> [[? ?] [? ?]].
Qed.

Section Corrected.
Variable change : tensor R A B C.
Let T a p := T0 a p + change a p.
Hypotheses (T_support : forall a p, ~~ observed (a, p) -> T a p = 0) (small : frobenius2 change <= rho ^+ 2).
Hypothesis T_exact : forall k, tangent_error T k = 0.

Lemma dot_flat x y : dot (flat T) (outer x y) = dot (combine x T) y.
Proof.
by rewrite dot_combinel [LHS]sum_pair; apply: eq_bigr => a _; rewrite -dotZr.
Qed.

Lemma tangents i : [/\ forall x, dot (combine x T) (q i) = dot (u i) x,
  forall y, dot (combine (u i) T) (outer y (w i)) = dot (v i) y & forall z, dot (combine (u i) T) (outer (v i) z) = dot (w i) z].
Proof.
have E := tangent_conditions T_support T_exact i.
have X0 : dot (flat T) (outer (fun=> 0) (q i)) = 0 by apply: dot0r => e; rewrite /outer mul0r.
have Y0 : dot (flat T) (outer (u i) (outer (fun=> 0) (w i))) = 0 by apply: dot0r => e; rewrite /outer mul0r mulr0.
have Z0' : dot (flat T) (outer (u i) (outer (v i) (fun=> 0))) = 0 by apply: dot0r => e; rewrite /outer !mulr0.
split=> [x | y | z]; [move: (E x (fun=> 0) (fun=> 0)) | move: (E (fun=> 0) y (fun=> 0)) | move: (E (fun=> 0) (fun=> 0) z)];
  by rewrite ?X0 ?Y0 ?Z0' !(@dot0r _ _ _ (fun=> 0)) // ?add0r ?addr0 dot_flat.
Qed.

Lemma T_times i a : dot (T a) (q i) = u i a.
Proof.
have [/(_ (fun a' => (a == a')%:R))] := tangents i.
by rewrite dot_combinel sum_delta (dotC (u i)) [RHS]sum_delta.
Qed.

Let D i p := - kernel_error T Z0 i p.

Lemma D_le : Num.sqrt (frobenius2 D) <= epsilon + rho * root_r.
Proof.
have -> : Num.sqrt (frobenius2 D) = norm (fun e => - kernel_error T0 Z0 e.1 e.2 + combine (u e.1) change e.2).
  rewrite /norm [in RHS]/dot sum_pair; congr Num.sqrt; do 2![apply: eq_bigr => ? _].
  by rewrite /D /kernel_error /= [combine _ T _]dotDr; congr (_ * _); rewrite /combine /dot; ring.
apply: le_trans (triangle _ _) (ler_add _ _); first by rewrite normN (epsilon_bound H).
apply: le_trans (ler_wpmul2l rho_ge0 (root_bound H)); apply: norm_le; first by rewrite mulr_ge0 ?rho_ge0 ?sqrtr_ge0.
rewrite exprMn sqr_sqrtr ?ler0n // mulr_natr -sumr_const /dot sum_pair; apply: ler_sum => i _.
by apply: le_trans (combine_le change (u i)) _; case: (unit i) => -> _ _; rewrite mulr1.
Qed.

Lemma repaired : exists Z, [/\ null Z, forall i p, dot (slack T Z p) (q i) = 0
  & forall y, form Z0 y - c * (epsilon + rho * root_r) * norm2 y <= form Z y].
Proof.
have [[s2_range _ nu_range _ c0] nullZ0] := (ranges H, is_null H).
have test i x : dot (D i) x = dot (combine (u i) T) x - dot (q i) x - dot x (fun p => dot (Z0 p) (q i)).
  by rewrite !dotE (dotC x); ring.
have [i | i | j y | j z | i j | Z [nullZ sends bound]] := @repair _ _ _ _ v w D s2 nu _ _ s2_range (E2 H) nu_range (nu_bound H).
1,2: by case: (unit i).
- have [[_ _ W] [_ Y _]] := (unit j, tangents j); have /eqP := null_gradient y (w j) (v j) (w j) nullZ0.
  by rewrite eq_sym eqNr test => /eqP ->; rewrite Y dot_outer W; ring.
- have [[_ V _] [_ _ Y]] := (unit j, tangents j); have /eqP := null_gradient (v j) z (v j) (w j) nullZ0.
  by rewrite (dot_symmetric (outer (v j) (w j)) _ nullZ0.1) eq_sym eqNr test => /eqP ->; rewrite Y dot_outer V; ring.
- have [[X _ _] [X' _ _]] := (tangents i, tangents j).
  by rewrite !test X X' (dotC (u i)) (dotC (q j)) (dot_symmetric _ _ nullZ0.1).
exists (fun p p' => Z0 p p' + Z p p'); split=> [| i p | y].
- by split=> p p'; [rewrite nullZ0.1 nullZ.1 | rewrite opprD -nullZ0.2 -nullZ.2].
- rewrite slack_times dotDl sends /D /kernel_error /combine.
  by under [X in _ - X = _]eq_bigr do rewrite T_times; ring.
rewrite formD ler_add2l ler_oppl; apply: (@le_trans _ _ (c * Num.sqrt (frobenius2 D) * norm2 y)); last first.
  by rewrite ler_wpmul2r ?norm2_ge0 // ler_wpmul2l ?D_le.
apply: le_of_squares; first by rewrite !mulr_ge0 ?sqrtr_ge0 ?norm2_ge0.
have positive : 0 < (1 - nu) * s2 ^+ 2.
  by case/andP: s2_range => ? _; case/andP: nu_range => _ ?; rewrite mulr_gt0 ?exprn_gt0 ?subr_gt0.
rewrite sqrrN -(ler_pmul2l positive); apply: le_trans (bound y) _.
have := c_bound H; rewrite -subr_ge0 2!exprMn sqr_sqrtr ?frobenius2_ge0 // => spare.
by apply: le_by (mulr_ge0 (mulr_ge0 spare (frobenius2_ge0 D)) (sqr_ge0 (norm2 y))) _; ring.
Qed.

Lemma T_le y : norm2 (fun a => dot (T a) y) <= norm2 (fun a => dot (T0 a) y) + rho * (2%:R * tau + rho) * norm2 y.
Proof.
have [_ _ _ tau0 _] := ranges H; pose x a := dot (T0 a) y; pose x' a := dot (change a) y.
have old : norm x <= tau * norm y := transposed_le tau0 (tau_bound H) y.
have new : norm x' <= rho * norm y.
  apply: norm_le; first by rewrite mulr_ge0 ?rho_ge0 ?norm_ge0.
  by apply: le_trans (image_le _ _) _; rewrite exprMn sqr_norm ler_wpmul2r ?norm2_ge0.
have := le_trans (dot_le x x') (ler_pmul (norm_ge0 _) (norm_ge0 _) old new); rewrite -subr_ge0 => mixed.
have := le_trans (dot_le x' x') (ler_pmul (norm_ge0 _) (norm_ge0 _) new new); rewrite -subr_ge0 => pure.
have sum a : dot (T a) y = x a + x' a by apply: dotDl.
apply: le_by (addr_ge0 (addr_ge0 mixed mixed) pure) _.
by rewrite (eq_dot sum sum) -/x (dotDl x) !(dotDr x) (dotC x' x) -(sqr_norm y); ring.
Qed.

Lemma corrected_bounds : lower_bounds (@degree4 R A B C) observed (tensor_of weight u v w) (\sum_i weight i).
Proof.
have [[Z [nullZ vanishes near]] [F large]] := (repaired, E4 H).
have [/andP[s0 _] _ /andP[_ nu1] _ _] := ranges H; have := E5 H; rewrite -subr_gt0; set room := gamma - _ => room0.
have v_independent : independent v.
  by move=> g zero; apply: norm2_vanishes; rewrite -(pmulr_rle0 _ s0) -(dot0l (combine g v) zero) (E2 H).
have above y : (forall k, dot (F k) y = 0) -> room * norm2 y <= form (slack T Z) y.
  move/large; move: (near y) (T_le y); rewrite !slack_form => one two three.
  rewrite -subr_ge0 in one; rewrite -subr_ge0 in two; rewrite -subr_ge0 in three.
  by apply: le_by (addr_ge0 (addr_ge0 one two) three) _; rewrite /room; ring.
have kills g p : dot (slack T Z p) (combine g q) = 0.
  by rewrite dot_combiner big1 // => i _; rewrite vanishes mulr0.
have parts y : exists g, room * norm2 (fun p => y p - combine g q p) <= form (slack T Z) y.
  have [g zero i | g /above | g /above G] := @complement _ _ _ q F _ _ y.
  - have [_ _ W] := unit i; apply: (unit_nonzero W) => c'; move: i {W}; apply: v_independent => b.
    by rewrite -(zero (b, c')); apply: eq_bigr => j _; rewrite /q /outer /=; ring.
  - by rewrite [form _ _](dot0r _ (kills g)) pmulr_rle0.
  exists g; rewrite (@eq_formr _ _ (fun p => y p - combine g q p + combine g q p) _ y) => [|p]; last by rewrite subrK.
  by rewrite (form_sum _ _ (slack_symmetric T nullZ)) [form _ (combine g q)]/form !(dot0r _ (kills g)) mulr0 !addr0.
apply: (@lemma3 _ _ _ _ _ _ _ _ _ _ T Z) => // [i | i j /(nu_bound H) apart | | y | y |].
- by case: (unit i).
- have [[_ _ ->] [_ _ ->]] := (unit i, unit j).
  by rewrite mulr1 -real_normK ?num_real // exprn_ilt1 // (le_lt_trans apart).
- exact: terms_independent.
- by have [g] := parts y; apply: le_trans; rewrite mulr_ge0 ?norm2_ge0 ?ltW.
- have [g G] := parts y; move/(le_trans G); rewrite pmulr_rle0 // => /norm2_vanishes E.
  by exists g => p; apply/subr0_eq/E.
exact: T_times.
Qed.
End Corrected.

Lemma recovery : lower_bounds (@degree4 R A B C) observed (tensor_of weight u v w) (\sum_i weight i).
Proof.
have [change [off small exact]] := correction; apply: corrected_bounds small exact => a p out.
by rewrite (support H) ?off ?addr0.
Qed.

(* X is the only optimum at degree 4 and at degree 6, and the only completion of least nuclear norm. *)
Theorem theorem1 : (forall i, 0 <= weight i) -> 0 < \sum_i weight i ->
  let optimal P := only_optimum P observed (tensor_of weight u v w) (\sum_i weight i) in
  [/\ optimal (@degree4 R A B C), optimal (@degree6 R A B C) & optimal (@nuclear R A B C)].
Proof.
move=> positive nonzero; split; split.
- exact/nuclear_degree4/terms_nuclear.
- exact: recovery.
- exact: terms_degree6.
- by move=> X cost /degree6_degree4; apply: recovery.
- exact: terms_nuclear.
by move=> X cost /nuclear_degree4; apply: recovery.
Qed.
End Recovery.
