(* Rules E2 to E5 of SPEC.md as a program. RulesSound.v proves that it establishes them.

   The unit vectors are irrational, and are never formed. Scaling a row and column of a matrix does not change whether it
   is definite, and each error is a distance between two integer vectors that are divided by square roots. *)
From Bignums Require Import BigQ.
From Soscert Require Export Definite.
Set Implicit Arguments.
Unset Strict Implicit.
Local Close Scope bigQ_scope.
Local Open Scope ring_scope.

Definition vector := nat -> number.
Definition pair := (nat * nat)%type.

(* A dual solution but for its tensor, and the three margins. The vectors are to be divided by [scale]. *)
Record evidence := Evidence {
  scale : number;
  theta : number;
  squares : seq (nat -> vector);
  repairs : seq ((nat -> vector) * vector * vector);
  factor_margin : number;
  jacobian_margin : number;
  spectral_margin : number }.

Definition memo2 (T : Type) n m (f : pair -> T) : pair -> T :=
  let table := memo n (fun i => memo m (fun j => f (i, j))) in fun p => table p.1 p.2.
Lemma memo2E T n m (f : pair -> T) p : memo2 n m f p = f p.
Proof. by case: p => i j; rewrite /memo2 !memoE. Qed.

Lemma and_then (a b : bool) : (if a then b else false) -> a /\ b.
Proof. by move/andP. Qed.

Definition square_norm n (x : vector) := inner (mkseq x n) (mkseq x n).
Definition greatest (s : seq number) := foldr (fun x y => if (x <= y)%num then y else x) 0%num s.

Section Program.
Local Open Scope number_scope.
Variables (n1 n2 n3 r : nat) (u v w : nat -> vector) (observed : nat -> pair -> bool) (dual : nat -> pair -> number).
Variable E : evidence.

Definition entry a p := if observed a p then dual a p else 0.
Definition all_pairs := pairs_of (iota 0 n2) (iota 0 n3).
Definition all_columns := pairs_of (iota 0 r) (either (iota 0 n1) (either (iota 0 n2) (iota 0 n3))).
Definition cells := [seq e <- pairs_of (iota 0 n1) all_pairs | observed e.1 e.2].
Definition label := (nat * (nat + (nat + nat)))%type.

Definition own (k : label) := match k.2 with inl a => u k.1 a | inr (inl b) => v k.1 b | inr (inr c) => w k.1 c end.
Definition derivative (k : label) (e : nat * pair) :=
  match k.2 with
  | inl a => if a == e.1 then v k.1 e.2.1 * w k.1 e.2.2 else 0
  | inr (inl b) => if b == e.2.1 then u k.1 e.1 * w k.1 e.2.2 else 0
  | inr (inr c) => if c == e.2.2 then u k.1 e.1 * v k.1 e.2.1 else 0
  end.

(* The squares of the norms of the three vectors of each term. *)
Variables uu vv ww : vector.
Definition others (k : label) :=
  match k.2 with inl _ => vv k.1 * ww k.1 | inr (inl _) => uu k.1 * ww k.1 | inr (inr _) => uu k.1 * vv k.1 end.

Definition rule_E2 :=
  exceeds (iota 0 r) (fun i j => inner (mkseq (v i) n2) (mkseq (v j) n2)) (fun i => factor_margin E * vv i)
    (iota 0 0) (fun _ _ => 0) (fun=> 1).

Definition rule_E3 sigma :=
  let cells := cells in
  let role (k : label) := match k.2 with inl _ => None | inr (inl _) => Some true | inr (inr _) => Some false end in
  exceeds [seq (k, map (derivative k) cells) | k <- all_columns] (fun k l => inner k.2 l.2)
    (fun k => sigma * sigma * others k.1) (pairs_of (iota 0 r) [:: true; false])
    (fun f k => if (f.1 == k.1.1) && (Some f.2 == role k.1) then own k.1 else 0)
    (fun f => uu f.1 * if f.2 then ww f.1 / vv f.1 else vv f.1 / ww f.1).

(* T'T and Z are computed as integers, times [scale]^2 and times [spare] * [scale]^2. *)
Definition spare := scale E * if theta E is BigQ.Qq _ d then BigQ.Qz (BigZ.Pos d) else 1.
Definition unit := spare * (scale E * scale E).
Definition gram : pair -> pair -> number :=
  let column := memo2 n2 n3 (fun p => mkseq (entry^~ p) n1) in fun p => let own := column p in fun q => inner own (column q).
Definition matrix_B : pair -> pair -> number :=
  let: (gram, of_gram, of_squares, of_repairs) := (gram, BigQ.red (theta E * spare), spare, BigQ.red (spare / scale E)) in
  let vectors := memo2 n2 n3 (fun p => ([seq s p.1 p.2 | s <- squares E], [seq t.1.1 p.1 p.2 | t <- repairs E],
    [seq t.1.2 p.1 * t.2 p.2 | t <- repairs E])) in
  memo2 n2 n3 (fun p => let own := gram p in let x := vectors p in memo2 n2 n3 (fun q => let y := vectors q in
    of_gram * own q + of_squares * inner x.1.1 y.1.1 + of_repairs * (inner x.1.2 y.2 + inner x.2 y.1.2))).

Variable B : pair -> pair -> number.
Definition matrix_Z (p q : pair) := B p q - B (p.1, q.2) (q.1, p.2).
Definition product_of i (p : pair) := v i p.1 * w i p.2.

Definition rule_E4 :=
  let: (gram, spare, diagonal) := (gram, spare, (spectral_margin E - 1) * unit) in
  exceeds all_pairs (fun p q => matrix_Z p q - spare * gram p q) (fun=> diagonal)
    (iota 0 r) product_of (fun i => unit / (vv i * ww i)).

(* Upper bounds on the squares of the quantities in rule E5. *)
Definition tangent2 :=
  let cells := cells in let values := [seq entry e.1 e.2 | e <- cells] in
  let part i n role own2 :=
    distance2 (mkseq (fun j => inner (map (derivative (i, role j)) cells) values) n)
      (scale E * scale E * others (i, role 0%nat)) (mkseq (fun j => own (i, role j)) n) own2 in
  sum (iota 0 r) (fun i =>
    part i n1 inl (uu i) + (part i n2 (fun b => inr (inl b)) (vv i) + part i n3 (fun c => inr (inr c)) (ww i))).
Definition epsilon2 :=
  let: (pairs, unit) := (all_pairs, unit) in let q := memo r (fun i => map (product_of i) pairs) in
  let moved := memo2 n2 n3 (fun p => let row := map (matrix_Z p) pairs in memo r (fun i => inner row (q i))) in
  sum (iota 0 r) (fun i =>
    distance2 [seq unit * product_of i p + moved p i | p <- pairs] (unit * unit * (vv i * ww i))
      [seq inner (mkseq (u i) n1) (mkseq (entry^~ p) n1) | p <- pairs] (scale E * scale E * uu i)).
Definition tau2 :=
  let row := memo n1 (fun a => map (entry a) all_pairs) in
  let trace := sum (iota 0 n1) (fun a => inner (row a) (row a)) in
  let rows := greatest (mkseq (fun a => sum (iota 0 n1) (fun a' => absolute (inner (row a) (row a')))) n1) in
  (if trace <= rows then trace else rows) / (scale E * scale E).
Definition nu2 := greatest [seq let mixed := inner (mkseq (w e.1) n3) (mkseq (w e.2) n3) in
  if e.1 == e.2 then 0 else mixed * mixed / (ww e.1 * ww e.2) | e <- pairs_of (iota 0 r) (iota 0 r)].

Definition rule_E5 sigma :=
  let: (s2, count, nu) := (factor_margin E, count_of (iota 0 r), root_above nu2) in
  let: (rho, tau, root_r) := (root_above tangent2 / sigma, root_above tau2, root_above count) in
  let c := root_above ((1 + 1) * (1 + 1) * count / ((1 - nu) * (s2 * s2))) in
  (nu < 1) && (rho * ((1 + 1) * tau + rho) + c * (root_above epsilon2 + rho * root_r) < spectral_margin E).
End Program.

(* Rule S3, and then the four. The conditionals make the cheap ones come first. *)
Definition rules_hold n1 n2 n3 r (u v w : nat -> vector) observed dual (E : evidence) : bool :=
  let square n x := memo r (fun i => square_norm n (x i)) in
  let uu := square n1 u in let vv := square n2 v in let ww := square n3 w in
  let sigma := (jacobian_margin E / root_above (jacobian_margin E))%num in
  if [&& all (fun i => [&& 0 < uu i, 0 < vv i & 0 < ww i]) (iota 0 r), 0 < scale E, 0 < spare E, 0 < sigma,
         0 < factor_margin E, factor_margin E <= 1 & rule_E2 n2 r v E vv]%num then
  if rule_E3 n1 n2 n3 r u v w observed uu vv ww sigma then
    let B := matrix_B n1 n2 n3 observed dual E in
    if rule_E5 n1 n2 n3 r u v w observed dual E uu vv ww B sigma then rule_E4 n1 n2 n3 r v w observed dual E vv ww B
    else false
  else false else false.
